// Serves target/web on this machine alone, and opens it in Chromium.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { after, before } = require("node:test");
const { chromium } = require("playwright-core");

const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".wasm": "application/wasm" };
const QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
/** Where screenshots and saves go. */
const OUT = "target/browser/out";

// The site is served from a folder, as most hosts of static pages would.
const server = http.createServer((request, response) => {
  const name = new URL(request.url, "http://127.0.0.1").pathname.replace("/demo/", "") || "index.html";
  if (!fs.readdirSync("target/web").includes(name)) return response.writeHead(404).end();
  response.writeHead(200, { "content-type": TYPES[path.extname(name)] }).end(fs.readFileSync(`target/web/${name}`));
});
let browser;

before(async () => {
  fs.mkdirSync(OUT, { recursive: true });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath, args: QUIET });
});
after(async () => {
  await browser?.close();
  server.close();
});

/** Runs `use` on the page, and fails if the page asks for anything but its own files. */
async function visit(query, device, use) {
  const site = `http://127.0.0.1:${server.address().port}/demo/`;
  const page = await browser.newPage(device);
  const strays = [];
  page.setDefaultTimeout(120_000);
  page.on("request", (it) => it.url().startsWith(site) || strays.push(it.url()));
  page.on("response", (it) => it.ok() || strays.push(it.url()));
  try {
    await page.goto(site + query);
    await use(page);
    assert.deepEqual(strays, []);
  } finally {
    await page.close();
  }
}

module.exports = { OUT, visit };
