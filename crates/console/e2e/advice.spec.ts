// Errors and advice name the form's labels and units, and lead to the field.

import { expect } from "@playwright/test";
import getPort from "get-port";

import { button, field, fieldBox, link, presses } from "./support/controls";
import { test } from "./support/fixtures";

test.use({ hasTouch: true });

for (const [index, [way, press]] of Object.entries(presses).entries()) {
  test(`${way} on a label in a run's advice leads to its field`, async ({ page, daemon, signIn, addFeed }) => {
    const name = `advised_${index}`;
    await signIn(name, "operator");
    await addFeed(name, { retry: { attempts: 1 } });
    await page.goto(`runs/${await daemon.runUntil("failed", name)}`);
    await expect(page.getByRole("alert")).not.toContainText("onNoFiles");
    await press(link(page, "“If there is no file”").last());
    await expect(field(page, "If there is no file")).toBeFocused();
    await expect(field(page, "If there is no file")).toBeInViewport();
  });
}

test("advice on a server leads to the field of its data source", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("porter", "admin");
  await daemon.addSource({ ...sftp.source("closed_port"), port: await getPort() });
  await addFeed("unreached", { reader: { dataSource: "closed_port" }, retry: { attempts: 1 } });
  await page.goto(`runs/${await daemon.runUntil("failed", "unreached")}`);
  await link(page, "“Port”").click();
  await expect(page.getByRole("heading", { name: "closed_port" })).toBeVisible();
  await expect(field(page, "Port")).toBeFocused();
});

for (const [locale, label, save, error] of [
  ["en-US", "Dirty share allowed", "Save", "must be from 0 % to 100 %"],
  ["zh-CN", "脏数据比例上限", "保存", "必须在 0 % 至 100 % 之间"],
] as const) {
  test.describe(locale, () => {
    test.use({ locale });

    test("a bound is given in the field's unit", async ({ page, signIn, addFeed }) => {
      const name = `share_${locale.slice(0, 2)}`;
      await signIn(name, "operator");
      await addFeed(name);
      await page.goto(`jobs/${name}/edit?step=4`);
      await field(page, label).fill("150");
      await button(page, save).click();
      await expect(fieldBox(page, label)).toContainText(error);
    });
  });
}
