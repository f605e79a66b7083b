//! Diagrams, and the file that `view` writes. `.ci/browser` tests them in a browser.

use crate::machine::{Machine, text};

fn shop() -> Machine {
    let machine = Machine::new();
    let source = "class Shape:\n    def area(self): pass\n\
                  class Square(Shape):\n    def area(self): side()\n\
                  def side(): side()\n\
                  def total(shape: Shape): shape.area()\n";
    machine.write("app/shop.py", source);
    machine
}

/// The lines of a diagram, less those that only style it.
fn drawn(machine: &Machine, arguments: &str) -> Vec<String> {
    let diagram = text(&machine.run(arguments).stdout);
    let is_drawn = |line: &&str| line.starts_with('n') && !line.starts_with("node");
    diagram.lines().map(str::trim).filter(is_drawn).map(str::to_owned).collect()
}

#[test]
fn impact_is_drawn_through_dispatch() {
    let expected = [
        r#"n0["side<br/>shop.py:5"]:::subject"#,
        r#"n1["Square.area<br/>shop.py:4"]"#,
        r#"n2["total<br/>shop.py:6"]"#,
        "n1 --> n0",
        r#"n2 -.->|"dispatch"| n1"#,
    ];
    assert_eq!(drawn(&shop(), "impact side --format mermaid"), expected);
}

#[test]
fn a_trace_gives_each_hops_line_and_no_path_is_status_1() {
    let machine = shop();
    let arrows = [r#"n0 -> n1 [label="dispatch, line 6", style=dashed];"#, r#"n1 -> n2 [label="line 4"];"#];
    assert_eq!(drawn(&machine, "trace total side --format dot")[3..], arrows);
    assert_eq!(machine.run("trace side total --format dot").status.code(), Some(1));
}

#[test]
fn context_draws_recursion_once_and_counts_what_it_cuts() {
    let machine = shop();
    assert_eq!(drawn(&machine, "context side --format mermaid")[2..], ["n1 --> n0", "n0 --> n0"]);
    assert!(drawn(&machine, "context shop.py -n 1 --format mermaid").contains(&r#"n2["and 3 more"]:::note"#.into()));
}

#[test]
fn a_cycle_is_drawn_with_its_lines() {
    let machine = Machine::new();
    machine.write("app/a.py", "import b\n");
    machine.write("app/b.py", "def f():\n    import a\n");
    let expected =
        [r#"n0["b.py"]"#, r#"n1["a.py"]"#, r#"n0 -.->|"line 2, in a function"| n1"#, r#"n1 -->|"line 1"| n0"#];
    assert_eq!(drawn(&machine, "cycles --format mermaid"), expected);
}

#[test]
fn view_writes_one_page_that_no_name_can_break_out_of() {
    let machine = shop();
    machine.write("app/odd.py", "def odd():\n    '''</script><!--'''\n");
    assert!(machine.run("view").status.success());
    let page = machine.read("app/.kenning/view.html");
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(page.contains(r"\u003c/script>\u003c!--") && !page.contains(machine.path("").to_str().unwrap()));
    assert_eq!(text(&machine.run("view -o -").stdout), page);
}
