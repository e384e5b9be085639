import { expect } from "@playwright/test";

import { button, dialog } from "./support/controls";
import { test } from "./support/fixtures";

test("markup in a file's name, header and records stays text", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("reader", "operator");
  const markup = "<img src=x onerror=alert(1)>";
  sftp.put(`/markup/${markup}.csv`, `id,${markup}\n1,${markup}\n${markup},x\n`);
  await addFeed("markup", {
    description: markup,
    reader: { column: [{ name: "id", type: "long" }, { name: markup }] },
    alerts: [{ on: ["finalFailure"], recipients: ["reader"], channels: ["inApp"] }],
  });
  const run = await daemon.runUntil("failed", "markup");
  const injected = page.locator("img[src=x]");

  const paths = [
    "",
    "jobs",
    "jobs/markup",
    "inbox",
    ...["files", "dirty", "log"].map((tab) => `runs/${run}?tab=${tab}`),
  ];
  for (const path of paths) {
    await page.goto(path);
    await expect(page.getByRole("main")).toContainText(markup);
    await expect(page.locator(".ant-skeleton")).toHaveCount(0);
    await expect(injected).toHaveCount(0);
  }
  await page.goto("jobs/markup/edit?step=2");
  await expect(page.getByRole("cell", { name: markup })).toBeVisible();
  await button(page, "Browse").click();
  await button(dialog(page), "markup").click();
  await expect(button(dialog(page), `${markup}.csv`)).toBeVisible();
  await expect(injected).toHaveCount(0);
});

test.describe("in a Chinese browser", () => {
  test.use({ locale: "zh-CN" });

  test("the console speaks Chinese, advice included, until it is switched", async ({
    page,
    daemon,
    signIn,
    addFeed,
  }) => {
    await signIn("张三", "operator");
    await addFeed("对账单", { retry: { attempts: 1 } });
    await page.goto(`runs/${await daemon.runUntil("failed", "对账单")}`);
    await expect(page.getByRole("alert")).toContainText(/没有找到文件.*上没有.*处理建议：请检查 ?「文件路径」/);
    await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");

    await button(page, "English").click();
    await expect(page.getByRole("alert")).toContainText("No file was found");
    await page.goto("jobs/对账单");
    await expect(button(page, "Run now")).toBeVisible();
  });
});
