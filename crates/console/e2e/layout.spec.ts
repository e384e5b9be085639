import { expect, type Page } from "@playwright/test";

import { button, dialog, link } from "./support/controls";
import { test } from "./support/fixtures";

/** The states and actions that reach past an edge of the window. */
function outOfView(page: Page): Promise<string[]> {
  return page.locator(":is(main, [role=dialog]) :is(.pill, button, a), nav li, footer button").evaluateAll((elements) =>
    elements
      .filter((element) => {
        const { left, right, width } = element.getBoundingClientRect();
        return width > 0 && (left < 0 || right > document.documentElement.clientWidth + 1);
      })
      .map((element) => element.outerHTML),
  );
}

for (const [device, width, hasTouch] of [
  ["phone", 375, true],
  ["laptop", 1024, false],
] as const) {
  test.describe(`on a ${device}`, () => {
    test.use({ viewport: { width, height: 800 }, hasTouch });

    test("long names push no state or action out of view", async ({ page, daemon, sftp, signIn, addFeed }) => {
      const name = device.padEnd(60, "W");
      await signIn(name, "admin");
      sftp.put(`/${name}/${name}${name}.csv`, `id,city\n${name}${name},Oslo\n`);
      await addFeed(name, { alerts: [{ on: ["finalFailure"], recipients: [name], channels: ["inApp"] }] });
      await daemon.api.POST("/api/v1/tokens", { body: { user: name, name } });
      const run = await daemon.runUntil("failed", name);
      const marked = `/${name}/${name}.csv`;
      sftp.put(marked, "id,city\n1,Oslo\n");
      await daemon.api.POST("/api/v1/jobs/{name}/files/mark", {
        params: { path: { name } },
        body: { paths: [marked] },
      });

      const ofRun = ["files", "dirty", "attempts", "log"].map((tab) => `runs/${run}?tab=${tab}`);
      const ofJob = ["", "/edit"].map((part) => `jobs/${name}${part}`);
      const lists = ["", "jobs", "runs", "files", "data-sources", "inbox", "users", "tokens"];
      for (const path of [...lists, ...ofJob, ...ofRun, `data-sources/${name}_in`]) {
        await page.goto(path);
        await expect(page.getByRole("main")).toContainText(name);
        await expect(page.locator(".ant-skeleton")).toHaveCount(0);
        await expect.poll(() => outOfView(page), { message: path }).toEqual([]);
        await expect.poll(() => page.evaluate(() => document.body.scrollWidth), { message: path }).toBe(width);
      }

      await page.goto("");
      const dismiss = button(page.getByRole("row").filter({ has: link(page, name) }), "Dismiss");
      await (hasTouch ? dismiss.tap() : dismiss.click());
      await expect(dialog(page)).toContainText(name);
      await expect.poll(() => outOfView(page)).toEqual([]);
    });
  });
}
