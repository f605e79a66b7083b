// Uses the page that `kenning view` writes, in headless Chromium. `.ci/browser` runs this.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, afterEach, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const ODD_FILE = 'odd/<img src=x onerror=alert(1)> "a"]#?:%41 `**b**` &lt;.py';
const ODD_DOC = "</script><script>alert(2)</script><!-- {data} $&";
const FILES = {
  "shop/shapes.py": "class Shape:\n    def area(self): pass\n\nclass Square(Shape):\n    def area(self): pass\n",
  "shop/tax.py": "def rate():\n    '''The rate of tax.'''\n    return 2\n",
  "shop/cart.py":
    "from shop.shapes import Shape\nfrom shop.tax import rate\n\n" +
    "def total(shape: Shape):\n    return shape.area() * rate()\n\ndef checkout():\n    return total(None)\n",
  "tests/test_tax.py": `from shop.tax import rate\n${Array.from({ length: 30 }, (_, n) => `def test_${n}(): rate()\n`).join("")}`,
  [ODD_FILE]: `from shop.cart import checkout\n\ndef __odd__():\n    '''${ODD_DOC}'''\n    checkout()\n`,
};

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "kenning-browser-"));
const project = path.join(scratch, "app");
const address = pathToFileURL(path.join(scratch, "view.html")).href;
const kenning = (...words) =>
  execFileSync(process.env.KENNING, words, { cwd: project, env: { KENNING_HOME: path.join(scratch, "home") }, encoding: "utf8" });

let browser;
const faults = [];

before(async () => {
  for (const [name, text] of Object.entries(FILES)) {
    fs.mkdirSync(path.dirname(path.join(project, name)), { recursive: true });
    fs.writeFileSync(path.join(project, name), text);
  }
  kenning("index");
  kenning("view", "-o", "../view.html");
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
});
afterEach(() => assert.deepEqual(faults.splice(0), []));
after(async () => {
  await browser?.close();
  fs.rmSync(scratch, { recursive: true });
});

/** A new offline tab, in which any error, dialog or request for another file is a fault. */
async function newTab(settings) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 }, offline: true, ...settings });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => (faults.push(dialog.message()), dialog.dismiss()));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  return page;
}

async function open(hash, settings = {}) {
  const page = await newTab(settings);
  await page.goto(address + hash);
  return page;
}

const arrive = (page, title) => page.getByRole("heading", { level: 1, name: title, exact: true }).waitFor();
const names = (page, cards) => page.locator(`.card.${cards} b`).allTextContents();

test("the map leads to a folder, a file and a symbol, and back", async () => {
  const page = await open("");
  await page.click('.tile[href="#shop"]', { position: { x: 9, y: 9 } });
  await arrive(page, "shop");
  await page.click('.tile[href="#shop/cart.py"]');
  await arrive(page, "cart.py");
  await page.click('#panel a[href="#shop/cart.py:total"]');
  await arrive(page, "total");
  assert.deepEqual((await names(page, "near")).sort(), ["Shape", "area", "checkout", "rate"]);
  await page.goBack();
  await arrive(page, "cart.py");
});

test("pointing at a tile lights up its ties", async () => {
  const page = await open("#shop");
  await page.hover('.tile[href="#shop/tax.py"]');
  await page.waitForSelector(".tracing .focus");
  assert.deepEqual(await page.locator(".tile.used-by").allTextContents(), ["cart.py"]);
});

test("the map can be coloured by the groups of files that work together", async () => {
  const page = await open("");
  await page.click(".toggle.groups");
  await page.waitForSelector(".badge.group");
  assert.equal(await page.locator('.tile[href^="#shop/cart.py"]:not(.grey)').count(), 1);
});

test("search and the graph lead on, and each view has a link", async () => {
  const page = await open("");
  await page.keyboard.press("/");
  await page.keyboard.type("square.area");
  await page.keyboard.press("Enter");
  await arrive(page, "Square.area");
  assert.deepEqual([await names(page, "near"), await names(page, "far")], [["area"], ["total"]]);
  await page.click(".card.far");
  await arrive(page, "total");
  await arrive(await open(new URL(page.url()).hash), "total");
  assert.match(await (await open("#?q=rate")).textContent("#matches a"), /rate.*shop\/tax\.py:1/);
});

test("a long list is cut, can be opened, and can lose its tests", async () => {
  const page = await open("#shop/tax.py:rate");
  assert.equal((await names(page, "near"))[0], "total");
  await page.click(".card.more");
  await page.waitForSelector(".card.more", { state: "detached" });
  assert.equal((await names(page, "near")).length, 31);
  await page.click(".toggle.tests");
  await page.waitForSelector('.toggle.tests[aria-checked="false"]');
  assert.deepEqual(await names(page, "near"), ["total"]);
});

test("an address that names nothing says so", async () => {
  for (const hash of ["#shop/gone.py:f", "#shop/tax.py:gone", "#%E0%"]) {
    assert.match(await (await open(hash)).textContent("#stage"), /nothing of that name/);
  }
});

test("it follows the system's light or dark, and can be switched", async () => {
  const shade = (page) => page.locator("body").evaluate((body) => body.computedStyleMap().get("background-color").toString());
  const [light, dark] = [await open("", { colorScheme: "light" }), await open("", { colorScheme: "dark" })];
  assert.notEqual(await shade(light), await shade(dark));
  await light.click("#theme");
  assert.equal(await shade(light), await shade(dark));
});

test("names and docs stay text in the page", async () => {
  const page = await open("#shop/cart.py:checkout");
  await page.locator(".card.near", { hasText: "__odd__" }).click();
  await arrive(page, "__odd__");
  assert.equal(await page.textContent(".location"), `${ODD_FILE}:3`);
  assert.equal(await page.textContent(".doc"), ODD_DOC);
  assert.equal(await page.locator("img").count(), 0);
});

test("names stay text when Mermaid draws a diagram", async () => {
  const page = await newTab();
  await page.addScriptTag({ path: require.resolve("mermaid/dist/mermaid.min.js") });
  const diagram = kenning("impact", "checkout", "--format", "mermaid");
  const { svg } = await page.evaluate((text) => globalThis.mermaid.render("drawn", text), diagram);
  await page.setContent(svg);
  const labels = await page.locator(".node").allTextContents();
  assert.deepEqual(labels.sort(), [`__odd__${ODD_FILE}:3`, "checkoutshop/cart.py:7"]);
});
