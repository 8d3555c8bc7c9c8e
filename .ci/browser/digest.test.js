// The page without drawing, against the native `colony` example.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { test } = require("node:test");
const { OUT, visit } = require("./site.js");

function native(flags) {
  const output = execFileSync("target/debug/examples/colony", ["--json", ...flags.split(" ")], { stdio: "pipe" });
  return JSON.parse(output).digest;
}

async function digest(page) {
  await page.waitForSelector("#digest:not(:empty), #error:not(:empty)");
  assert.equal(await page.textContent("#error"), "");
  return page.textContent("#digest");
}

for (const [query, flags] of [
  ["?agents=1500&seed=7&ticks=60", "--agents 1500 --seed 7 --ticks 60"],
  ["?agents=0&seed=18446744073709551615&ticks=0", "--agents 0 --seed 18446744073709551615 --ticks 0"],
]) {
  test(`${query} has the native digest`, () =>
    visit(query, {}, async (page) => assert.equal(await digest(page), native(flags))));
}

test("a save from either processor resumes on the other", () =>
  visit("?agents=600&seed=3&raids&ticks=100", {}, async (page) => {
    const [fromNative, fromPage] = [`${OUT}/native.tierra`, `${OUT}/page.tierra`];
    const colony = "--agents 600 --seed 3 --raids";
    assert.equal(await digest(page), native(`${colony} --ticks 100 --save ${fromNative}`));
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(".undrawn [data-save]")]);
    await download.saveAs(fromPage);
    // A save holds far more than a digest covers: routes, queues, trees and clocks.
    assert.ok(fs.readFileSync(fromPage).equals(fs.readFileSync(fromNative)), "the saves differ");

    const unbroken = native(`${colony} --ticks 200`);
    assert.equal(native(`--load ${fromPage} --ticks 100`), unbroken);
    await page.setInputFiles("#file", fromNative);
    await page.waitForSelector("#summary:has-text('at tick 200'), #error:not(:empty)");
    assert.equal(await digest(page), unbroken);
    await page.screenshot({ path: `${OUT}/digest.png` });

    await page.setInputFiles("#file", { name: "cut", mimeType: "text/plain", buffer: fs.readFileSync(fromNative).subarray(0, 99) });
    assert.match(await page.textContent("#error:not(:empty)"), /99/);
  }));

test("a bad address names its fault, as text", async () => {
  for (const [query, message] of [
    ["?agents=<b>many</b>&ticks=1", /agents must be a whole number .* "<b>many<\/b>"/],
    ["?agents=99999999999", /agents must be a whole number from 0 to 1000000/],
    ["?seed=-1&ticks=1", /seed must be/],
    ["?ticks=", /ticks must be/],
  ]) {
    await visit(query, {}, async (page) => {
      assert.match(await page.textContent("#error:not(:empty)"), message);
      assert.equal(await page.textContent("#digest"), "");
    });
  }
  await visit("?<i>agent=5&agents=5&ticks=1", {}, async (page) =>
    assert.match(await page.textContent("#notice:not(:empty)"), /Ignored in the address: <i>agent\./));
});
