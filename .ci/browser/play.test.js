// A visitor follows the page's lessons, with a mouse and with fingers.

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { OUT, visit } = require("./site.js");

const [WALL, RAIDER, FULL_TIER, SELECTED] = [[86, 98, 126], [255, 56, 48], [246, 190, 96], [255, 255, 255]];

function mouse(page) {
  return {
    press: (selector) => page.click(selector),
    tap: (at) => page.mouse.click(...at),
    async drag(from, to) {
      await page.mouse.move(...from);
      await page.mouse.down();
      await page.mouse.move(...to, { steps: 3 });
      await page.mouse.up();
    },
    async zoomIn(at) {
      await page.mouse.move(...at);
      await page.mouse.wheel(0, -280);
    },
  };
}

async function fingers(page) {
  const session = await page.context().newCDPSession(page);
  async function slide(...strokes) {
    for (const [type, share] of [["touchStart", 0], ["touchMove", 0.5], ["touchMove", 1]]) {
      const along = (from, to) => from + (to - from) * share;
      const touchPoints = strokes.map(([from, to], id) => ({ id, x: along(from[0], to[0]), y: along(from[1], to[1]) }));
      await session.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  }
  return {
    // A tap returns before the browser has made a click of it, and the browser may make none.
    async press(selector) {
      await page.$eval(selector, (it) => {
        window.hasClicked = false;
        it.addEventListener("click", () => (window.hasClicked = true), { once: true });
      });
      await page.tap(selector);
      await page.waitForFunction(() => window.hasClicked, null, { timeout: 15_000 });
    },
    tap: (at) => page.touchscreen.tap(...at),
    drag: (from, to) => slide([from, to]),
    zoomIn: ([x, y]) => slide([[x - 40, y], [x - 80, y]], [[x + 40, y], [x + 80, y]]),
  };
}

/** The pixels of the map that have a colour, within a box of the page. */
function find(page, colour, [[left, top], [right, bottom]]) {
  return page.evaluate(async ([colour, left, top, right, bottom]) => {
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    const map = document.querySelector("#map");
    const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
    const [scale, corner] = [map.width / map.clientWidth, map.getBoundingClientRect()];
    const found = [];
    for (let y = top; y < bottom; y++) {
      for (let x = left; x < right; x++) {
        const at = 4 * (Math.floor((y - corner.top) * scale) * map.width + Math.floor(x * scale));
        if (colour.every((part, index) => data[at + index] === part)) found.push(`${x},${y}`);
      }
    }
    return found.join(" ");
  }, [colour, left, top, right, bottom]).then((found) => found.split(" ").filter(Boolean));
}

const DEVICES = {
  desktop: [mouse, { viewport: { width: 1280, height: 800 } }],
  phone: [fingers, { viewport: { width: 390, height: 760 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true }],
};

for (const [name, [handOf, device]] of Object.entries(DEVICES)) {
  test(`the lessons can be followed on a ${name}`, () =>
    visit("", device, async (page) => {
      const hand = await handOf(page);
      const at = (x, y) => [device.viewport.width / 2 + x, device.viewport.height / 2 + y];
      const middle = [at(-150, -150), at(150, 150)];
      const shows = (selector, text) => page.locator(selector).filter({ hasText: text }).waitFor();
      const shoot = (step) => page.screenshot({ path: `${OUT}/${name}-${step}.png` });

      await shows("#summary", /\d{3}\sarrivals/);
      await hand.press("#pause");
      await shoot("1-start");
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), device.viewport.width);

      await shows("#guide", "1/5");
      const walls = await find(page, WALL, middle);
      await hand.drag(at(0, 0), at(60, 30));
      const moved = new Set(await find(page, WALL, [at(-90, -120), at(190, 180)]));
      const followed = walls.map((it) => it.split(",").map(Number)).filter(([x, y]) => moved.has(`${x + 60},${y + 30}`));
      assert.ok(walls.length > 1000 && followed.length > 0.75 * walls.length, "the map follows the drag");

      await shows("#guide", "2/5");
      await hand.press("[data-tool=send]");
      await hand.drag(...middle);
      await shows("#summary", /\d\d\sselected/);
      const countNearGoal = async () => (await find(page, SELECTED, [at(60, 175), at(140, 240)])).length;
      assert.equal(await countNearGoal(), 0);
      await hand.tap(at(100, 200));
      await shows("#guide", "3/5");
      await hand.press("#pause");
      for (let frames = 0; (await countNearGoal()) < 40; frames++) assert.ok(frames < 200, "the group comes");
      await hand.press("#pause");
      await shoot("2-send");

      const [stroke, along] = [[at(-120, 0), at(120, 0)], [at(-120, 0), at(120, 1)]];
      await hand.press("[data-tool=wall]");
      await hand.drag(...stroke);
      assert.ok((await find(page, WALL, along)).length > 120, "a wall stands along the stroke");
      await shoot("3-wall");
      await hand.press("[data-tool=erase]");
      await hand.drag(...stroke);
      assert.equal((await find(page, WALL, along)).length, 0);

      await shows("#guide", "4/5");
      assert.doesNotMatch(await page.textContent("#summary"), /caught/);
      await hand.press("#raid");
      await hand.press("#pause");
      await shows("#summary", /\d\d\scaught/);
      await hand.press("#pause");
      assert.ok((await find(page, RAIDER, [at(-190, -250), at(190, 250)])).length > 0, "raiders are in sight");
      await shoot("4-raid");

      await shows("#guide", "5/5");
      await hand.press("[data-overlay=tiers]");
      await shows("#tiers", /full, every tick: \d+/);
      const around = [at(-190, -250), at(190, 250)];
      const ring = (await find(page, FULL_TIER, around)).length;
      assert.ok(ring > 100, "the full tier has an edge");
      await shoot("5-tiers");

      const before = await find(page, WALL, middle);
      await hand.zoomIn(at(0, 0));
      assert.notDeepEqual(await find(page, WALL, middle), before);
      await hand.press("#more");
      for (const overlay of ["routes", "sleep", "regions"]) await hand.press(`[data-overlay=${overlay}]`);
      await shoot("6-more");
      assert.equal(await page.textContent("#error"), "");
    }));
}
