import { join } from "node:path";

import { expect } from "@playwright/test";
import iconv from "iconv-lite";

import { button, choose, dialog, field, fieldBox, link, logIn, nextStep, runNow, runState } from "./support/controls";
import { PASSWORD } from "./support/daemon";
import { test } from "./support/fixtures";
import { HOST, USERNAME } from "./support/sftp";

const ORDERS = [
  "订单号|@|客户名称|@|金额|@|下单日期",
  "1001|@|上海浦东贸易有限公司|@|1250.50|@|2026-03-14",
  "1002|@|北京朝阳科技有限公司|@|88.00|@|2026-03-14",
  "1003|@|深圳南山电子厂|@|43000.25|@|2026-03-13",
];

test("a new user logs in, makes a source, takes a GBK file through the wizard and finds its rows", async ({
  page,
  daemon,
  sftp,
}) => {
  sftp.put("/orders/20260314/订单.txt", iconv.encode(`${ORDERS.join("\r\n")}\r\n`, "gbk"));

  await test.step("log in", async () => {
    await page.goto("");
    await logIn(page, "admin", PASSWORD);
    await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  });

  await test.step("make the source", async () => {
    await link(page, "Data sources").click();
    await link(page, "New data source").click();
    await field(page, "Name").fill("合作银行");
    await field(page, "Host").fill(HOST);
    await field(page, "Port").fill(String(sftp.port));
    await field(page, "Root folder").fill(sftp.folder);
    await field(page, "User name").fill(USERNAME);
    await page.locator("input[type=file]").setInputFiles(sftp.keyFile);
    await expect(page.getByLabel("Private key")).toHaveValue(/OPENSSH PRIVATE KEY/);
    await button(page, "Test connection").click();
    await expect(page.getByText("The connection works")).toBeVisible();
    await button(page, "Save").click();
    // Other tests share the daemon, and their sources may fill the first page.
    await field(page, "Search").fill("合作");
    await expect(link(page, "合作银行")).toBeVisible();
  });

  await test.step("source and target", async () => {
    await link(page, "Jobs").click();
    await link(page, "New job").click();
    await choose(page, "Read files from", "合作银行 · SFTP");
    const target = page.getByRole("region", { name: "Target" });
    await button(target, "New data source").click();
    await choose(page, "Type", "SQLite");
    await field(dialog(page), "Name").fill("warehouse");
    await field(page, "Database file").fill(join(daemon.files, "warehouse.db"));
    await button(page, "Save").click();
    await button(target, "Test connection").click();
    await expect(target).toContainText("The connection works");
    await field(page, "Name").fill("orders");
    await nextStep(page, 2);
  });

  await test.step("the file", async () => {
    await button(page, "Browse").click();
    for (const name of ["orders", "20260314", "订单.txt"]) {
      await button(dialog(page), name).click();
    }
    await expect(field(page, "Encoding")).toHaveValue(/^gb/i);
    await expect(field(page, "Typed delimiter")).toHaveValue("|@|");
    await button(page, "Use the data date").click();
    await expect(field(page, "Path")).toHaveValue("/orders/{TX_DATE:yyyyMMdd}/订单.txt");
    await expect(page.getByRole("cell", { name: "上海浦东贸易有限公司" })).toBeVisible();

    await button(page, "Next").click();
    await expect(fieldBox(page, "Table")).toContainText("required");
    await field(page, "Table").fill("orders");
    await nextStep(page, 3);
  });

  await test.step("mapping and rules", async () => {
    await page.getByText("By hand", { exact: true }).click();
    for (const [index, name] of ["id", "customer", "amount", "ordered_on"].entries()) {
      await field(page, "Column in the target").nth(index).fill(name);
    }
    await nextStep(page, 4);
    await choose(page, "Runs", "Monthly");
    await expect(page.getByRole("cell", { name: /-01 02:30:00/ })).toHaveCount(5);
    await field(page, "Rate limit").fill("2.5");
    await button(page, "Create the job").click();
    await expect(page.getByText("Monthly, day 1, at 02:30 · Asia/Shanghai")).toBeVisible();
  });

  await runNow(page, "2026-03-14");
  await expect(runState(page)).toHaveText("Succeeded");
  await expect(page.getByRole("row", { name: "/orders/20260314/订单.txt" })).toContainText("Loaded");
  expect(daemon.query("warehouse", "select id, customer, amount, ordered_on from orders order by id")).toEqual(
    ORDERS.slice(1).map((line) => line.replaceAll("|@|", "|")),
  );
  expect((await daemon.job("orders"))?.limits?.bytesPerSecond).toBe(2_500_000);
});
