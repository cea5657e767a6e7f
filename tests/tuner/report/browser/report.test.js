import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

import axe from "axe-core";
import puppeteer from "puppeteer-core";

const { browser: kind, program, runs, comparison, downloads, hostileNames } = JSON.parse(process.env.GIVEN);
const isChromium = kind === "chrome";
const [LAPTOP, PHONE, NARROWEST] = [[1280, 720], [360, 640], [320, 640]];

const browser = await puppeteer.launch({
  browser: kind,
  executablePath: program,
  args: isChromium && process.getuid?.() === 0 ? ["--no-sandbox"] : [], // Chromium will not start as root with one
  downloadBehavior: isChromium ? { policy: "allow", downloadPath: downloads } : undefined,
  extraPrefsFirefox: {
    "browser.download.dir": downloads,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": false,
  },
  timeout: 120_000,
});
after(() => browser.close());

const page = await browser.newPage();
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
page.on("request", (request) => /^(file|data):/.test(request.url()) || complaints.push(request.url()));

const report = (run) => join(run, "report.html");
const resize = ([width, height]) => page.setViewport({ width, height });
const text = (selector) => page.$eval(selector, (element) => element.innerText);
const texts = (selector) => page.$$eval(selector, (all) => all.map((element) => element.textContent));
const unfold = () => page.$$eval(".more", (all) => all.forEach((details) => (details.open = true)));
const csv = (file) => readFileSync(file, "utf-8").trim().split("\n").map((line) => line.split(","));

async function open(file, size = LAPTOP) {
  await resize(size);
  await page.goto(pathToFileURL(file).href);
}

async function middleOf(selector) {
  return page.$eval(selector, (element) => {
    element.scrollIntoView({ block: "center" });
    const { x, y, width, height } = element.getBoundingClientRect();
    return [Math.round(x + width / 2), Math.round(y + height / 2)];
  });
}

async function downloaded(name) {
  const file = join(downloads, name);
  for (let tries = 0; tries < 600 && !(existsSync(file) && statSync(file).size); tries++) await sleep(50);
  return readFileSync(file);
}

// Runs in the page. Gives the texts that leave their chart or run into another, and whatever scrolls sideways.
function clipped() {
  const inCharts = [...document.querySelectorAll(".picture svg")].flatMap((svg) => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll("text")].map((label) => [label, label.getBoundingClientRect()]);
    const level = labels.filter(([label]) => Math.abs(label.getCTM().b) < 1e-6);
    const outside = ([, box]) =>
      box.left < frame.left - 2 || box.right > frame.right + 2 || box.top < frame.top - 2 || box.bottom > frame.bottom + 2;
    const meet = (a, b) =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2 &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5 * Math.min(a.height, b.height);
    const crowded = ([label, box]) => level.some(([other, its]) => other !== label && meet(box, its));
    return [...labels.filter(outside), ...level.filter(crowded)].map(([label]) => label.textContent);
  });
  const scrolling = [document.documentElement, ...document.querySelectorAll(".block > .scroll, pre")].filter(
    (element) => element.scrollWidth > element.clientWidth,
  );
  return [...inCharts, ...scrolling.map((element) => element.textContent.slice(0, 80))];
}

async function violations(options = {}) {
  await page.evaluate(axe.source);
  const found = await page.evaluate((options) => axe.run({ exclude: [".picture svg"] }, options), {
    resultTypes: ["violations"],
    ...options,
  });
  return found.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
}

for (const [name, run] of Object.entries(runs)) {
  test(`${name}: the verdict fits the first screen, and nothing is clipped`, async () => {
    for (const size of [PHONE, LAPTOP]) {
      await open(report(run), size);
      const bottoms = await page.$$eval(".judgement, .headlines, #chart-models svg", (all) =>
        all.map((element) => element.getBoundingClientRect().bottom),
      );
      assert.equal(bottoms.length, 3);
      assert.ok(Math.max(...bottoms) <= size[1], `${bottoms} at ${size}`);
    }
    await unfold();
    assert.deepEqual(await page.evaluate(clipped), []);
    await resize(NARROWEST);
    assert.deepEqual(await page.evaluate(clipped), []);
  });
}

test("the controls", async (t) => {
  const run = runs.twoClasses;
  await open(report(run));
  const chart = "#chart-iterations .picture";
  const trees = csv(join(run, "figures/iterations.csv")).slice(1).map(([count]) => `Trees: ${count}`);
  const firstLine = () => text("#tip div");

  await t.test("a chart shows its values on hover and on a tap", async () => {
    await page.mouse.move(...(await middleOf(chart)));
    assert.ok(trees.slice(1, -1).includes(await firstLine()));
    await page.mouse.move(1, 1);
    assert.equal(await text("#tip"), "");
    await page.touchscreen.tap(...(await middleOf(chart)));
    assert.ok(trees.includes(await firstLine()));
  });

  await t.test("the keyboard walks a chart's points, then reaches its buttons", async () => {
    await page.focus(chart);
    for (const [key, expected] of [["Home", trees[0]], ["ArrowRight", trees[1]], ["End", trees.at(-1)]]) {
      await page.keyboard.press(key);
      assert.equal(await firstLine(), expected);
    }
    await page.keyboard.press("Escape");
    assert.equal(await text("#tip"), "");
    await page.keyboard.press("Tab");
    assert.equal(await text(":focus"), "SVG");
  });

  await t.test("the slider's counts are those of thresholds.csv", async () => {
    const rows = csv(join(run, "thresholds.csv")).slice(1);
    const counts = ([, hits, alarms, misses]) => [hits, misses, alarms].map((count) => Number(count).toFixed());
    const shown = async () => (await texts("#threshold output")).slice(1, 4);
    const start = rows.findIndex(([threshold]) => Number(threshold) === 0.5);
    assert.deepEqual(await shown(), counts(rows[start]));
    await page.focus("#threshold input");
    for (const [key, row] of [["ArrowLeft", rows[start - 1]], ["Home", rows[0]], ["End", rows.at(-1)]]) {
      await page.keyboard.press(key);
      assert.deepEqual(await shown(), counts(row));
    }
  });

  await t.test("a button copies the methods, and another the config", async () => {
    await page.evaluate(() => document.body.append(document.createElement("textarea")));
    for (const listing of ["#reproduce .listing:nth-child(1)", "#reproduce .listing:nth-child(2)"]) {
      await page.click(`${listing} [data-copy]`);
      await page.waitForFunction((button) => button.textContent === "Copied", {}, await page.$(`${listing} [data-copy]`));
      await page.$eval("textarea", (area) => ((area.value = ""), area.focus()));
      await page.keyboard.down("Control");
      await page.keyboard.press("v");
      await page.keyboard.up("Control");
      assert.equal(await page.$eval("textarea", (area) => area.value), (await texts(`${listing} .copied`))[0]);
    }
    await page.$eval("textarea", (area) => area.remove());
  });

  await t.test("the dark theme turns the page and the charts' text", async () => {
    const colours = () =>
      page.evaluate(() => [
        getComputedStyle(document.body).backgroundColor,
        getComputedStyle(document.querySelector(".picture text[style*='#1c2530']")).fill,
      ]);
    assert.deepEqual(await colours(), ["rgb(255, 255, 255)", "rgb(28, 37, 48)"]);
    await page.click("#theme");
    assert.deepEqual(await colours(), ["rgb(20, 24, 29)", "rgb(228, 232, 237)"]);
  });

  await t.test("users' text is shown and never obeyed", async () => {
    assert.equal((await texts("script, b, i")).length, 1);
    assert.deepEqual(await texts("h1"), ["</title><h1>Title"]);
    assert.ok(new Set(await texts("#data td")).isSupersetOf(new Set(hostileNames)));
    const drawn = new Set([...hostileNames.slice(0, 4), "=1+1", "<b>bold</b>", "हिन्दी"]);
    assert.ok(new Set(await texts("svg text")).isSupersetOf(drawn));
    await unfold();
    await page.focus("#chart-distribution_6_level .picture");
    const levels = [];
    for (let row = 0; row < 5; row++) {
      levels.push(await firstLine());
      await page.keyboard.press("ArrowDown");
    }
    assert.ok(levels.includes("Level: <b>bold</b>"));
  });

  await t.test("links lead somewhere, and every chart has a caption and a place for each of its rows", async () => {
    const ids = await page.$$eval("[id]", (all) => all.map((element) => element.id));
    assert.equal(ids.length, new Set(ids).size);
    const links = await page.$$eval("nav a", (all) => all.map((link) => link.hash.slice(1)));
    assert.ok(new Set(ids).isSupersetOf(new Set(links)));
    const lacking = await page.$$eval(".picture", (all) =>
      all
        .filter(
          (picture) =>
            !document.getElementById(picture.getAttribute("aria-describedby")).textContent ||
            JSON.parse(picture.dataset.regions).length !== picture.closest("figure").querySelectorAll("tbody tr").length,
        )
        .map((picture) => picture.ariaLabel),
    );
    assert.deepEqual(lacking, []);
  });

  await t.test("a chart saves as CSV, PNG and SVG, for white paper whatever the theme", async () => {
    await page.click("#chart-numvars a[download]");
    assert.deepEqual(await downloaded("numvars.csv"), readFileSync(join(run, "figures/numvars.csv")));
    await page.click("#chart-numvars [data-save=png]");
    assert.equal((await downloaded("numvars.png")).readUInt32BE(16), 1035); // its width
    await page.click("#chart-numvars [data-save=svg]");
    assert.match(String(await downloaded("numvars.svg")), /^<svg [^]*fill: #ffffff[^]*predictors tried per split/);
  });
});

// What follows does not depend on the browser, or needs what only Chromium lets a test switch.
if (isChromium) {
  test("axe-core finds nothing, in either theme", async () => {
    await open(report(runs.twoClasses));
    await unfold();
    await page.click("#chart-models summary");
    assert.deepEqual(await violations(), []);
    await open(report(runs.drifting), PHONE);
    assert.deepEqual(await violations(), []);
    await page.click("#theme");
    assert.deepEqual(await violations({ runOnly: ["color-contrast"] }), []);
    await open(comparison, NARROWEST);
    assert.deepEqual([...(await violations()), ...(await page.evaluate(clipped))], []);
  });

  test("without its script the page has no dead control, and on paper nothing is folded", async () => {
    const visible = (selector) => page.$$eval(selector, (all) => all.filter((one) => one.checkVisibility()).length);
    await page.setJavaScriptEnabled(false);
    await open(report(runs.twoClasses));
    assert.equal(await visible("button, input"), 0);
    assert.equal(await visible("#threshold output"), 8);
    assert.equal(await visible("#chart-tree"), 0);
    await page.emulateMediaType("print");
    assert.equal(await visible(".picture"), (await texts(".picture")).length);
    assert.equal(await visible("nav, .tools"), 0);
  });
}

test("no page had an error or asked the network for anything", () => assert.deepEqual(complaints, []));
