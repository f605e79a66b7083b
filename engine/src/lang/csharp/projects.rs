//! What MSBuild's files say of a C# project: its folder, its references and its implicit `using`s.

use rustc_hash::FxHashMap;

use crate::facts::Name;
use crate::resolve::{ProjectFile, file_name, folder_of, folders_above, join_path};

/// Applies to every project under its folder.
pub const SHARED_PROPERTIES: &str = "Directory.Build.props";

#[derive(Default)]
struct Folder {
    is_project: bool,
    /// The folders of the projects that it names.
    references: Vec<String>,
    /// The paths of the namespaces of its `<Using>` items.
    usings: Vec<Name>,
}

pub struct Projects(FxHashMap<String, Folder>);

impl Projects {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        let mut folders: FxHashMap<String, Folder> = FxHashMap::default();
        for file in project_files.iter().filter(|file| super::CSHARP.claims_project_file(&file.path)) {
            let here = folder_of(&file.path);
            let folder = folders.entry(here.to_owned()).or_default();
            folder.is_project |= file_name(&file.path) != SHARED_PROPERTIES;
            let references =
                items(&file.text, "<ProjectReference").filter_map(|path| join_path(here, &path.replace('\\', "/")));
            folder.references.extend(references.map(|path| folder_of(&path).to_owned()));
            folder.usings.extend(items(&file.text, "<Using").map(|dotted| Name::path(dotted.split('.'))));
        }
        Self(folders)
    }

    /// The folders above a path that have MSBuild files, nearest first.
    fn above<'p>(&self, path: &'p str) -> impl Iterator<Item = (&'p str, &Folder)> {
        folders_above(path).filter_map(|folder| Some((folder, self.0.get(folder)?)))
    }

    /// The folder of the project that compiles a file.
    pub fn of<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.above(path).find(|(_, folder)| folder.is_project).map(|(path, _)| path)
    }

    pub fn usings(&self, path: &str) -> Vec<Name> {
        self.above(path).flat_map(|(_, folder)| folder.usings.iter().copied()).collect()
    }

    /// A project, then those that it refers to at any remove.
    pub fn seen_from<'p>(&'p self, project: &'p str) -> Vec<&'p str> {
        let mut seen = vec![project];
        let mut next = 0;
        while let Some(&current) = seen.get(next) {
            next += 1;
            for reference in self.0.get(current).iter().flat_map(|folder| &folder.references) {
                if !seen.contains(&reference.as_str()) {
                    seen.push(reference);
                }
            }
        }
        seen
    }
}

/// The `Include` of each item that opens with `tag`.
fn items<'t>(xml: &'t str, tag: &'t str) -> impl Iterator<Item = &'t str> {
    let elements =
        xml.split(tag).skip(1).filter_map(|rest| rest.split('>').next()).filter(|element| !element.contains("Alias"));
    elements.filter_map(|element| element.split_once("Include")?.1.split(['"', '\'']).nth(1))
}
