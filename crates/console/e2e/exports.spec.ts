// A database as the source.

import { expect } from "@playwright/test";

import { button, choose, field, fieldBox, nextStep, runNow, runState } from "./support/controls";
import type { Daemon } from "./support/daemon";
import { test } from "./support/fixtures";

async function addWarehouse(daemon: Daemon, name: string): Promise<void> {
  await daemon.addDatabase(name);
  daemon.query(
    name,
    `create table orders (id integer, city text, dt date); create table done (dt date);
     insert into orders values (1, 'Oslo', '2026-03-01'), (2, '上海', '2026-03-01'), (3, 'Lima', '2026-03-02')`,
  );
}

test("the wizard makes an export, which waits for its rows", async ({ page, daemon, sftp, signIn }) => {
  await signIn("exporter", "operator");
  await addWarehouse(daemon, "export_db");
  await daemon.addSource(sftp.source("export_out"));

  await page.goto("new-job");
  await field(page, "Read files from").fill("export_db");
  await page.keyboard.press("Enter");
  await expect(field(page, "Read rows from")).toBeVisible();
  await choose(page, "Write records to", "export_out · SFTP");
  await field(page, "Name").fill("export");
  await nextStep(page, 2);

  await field(page, "Table to read").fill("orders");
  await expect(page.getByRole("cell", { name: "Lima" })).toBeVisible();
  await page.getByText("A query of my own").click();
  await field(page, "Query").fill("select id, town from orders");
  await expect(page.getByRole("alert")).toContainText("no such column: town");
  await field(page, "Query").fill("select id, city from orders where dt = '{TX_DATE}'");
  await field(page, "Data date").fill("2026-03-01");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("cell", { name: "上海" })).toBeVisible();
  await field(page, "Output file").fill("/export/{TX_DATE}.csv");
  await page.getByText("Wait until the rows are ready").click();
  await button(page, "Next").click();
  await expect(fieldBox(page, "Query that shows they are ready")).toContainText("required");
  await field(page, "Query that shows they are ready").fill("select 1 from done where dt = '{TX_DATE}'");
  await field(page, "Check every").fill("1s");
  await nextStep(page, 3);
  await expect(page.getByRole("row", { name: "city" })).toContainText("Oslo");
  await nextStep(page, 4);
  await button(page, "Create the job").click();
  await expect(page.getByText("select id, city from orders")).toBeVisible();

  await runNow(page, "2026-03-01");
  await expect(page.getByText(/returns no row yet/).first()).toBeVisible();
  daemon.query("export_db", "insert into done values ('2026-03-01')");
  await expect(runState(page)).toHaveText("Succeeded");
  expect(sftp.read("/export/2026-03-01.csv")).toBe("id,city\n1,Oslo\n2,上海\n");
});

test.describe("in a Chinese browser", () => {
  test.use({ locale: "zh-CN" });

  test("a saved export's table is narrowed to some columns and rows", async ({ page, daemon, signIn }) => {
    await signIn("导出员", "operator");
    await addWarehouse(daemon, "narrow_db");
    await daemon.addJob({
      name: "narrow",
      reader: { dataSource: "narrow_db", table: "orders", column: ["id"] },
      writer: { dataSource: "narrow_db", table: "copies", createTable: true },
    });

    await page.goto("jobs/narrow/edit?step=2");
    await expect(field(page, "要读取的表")).toHaveValue("orders");
    await field(page, "字段与类型").fill("city");
    await page.keyboard.press("Enter");
    await field(page, "筛选条件").fill("id = 2");
    await expect(page.getByRole("cell", { name: "Oslo" })).toHaveCount(0);
    await expect(page.getByRole("cell", { name: "上海" })).toBeVisible();
    await page.getByRole("button", { name: /^保\s?存$/ }).click();
    await expect(page).toHaveURL(/jobs\/narrow$/);
    await daemon.runUntil("succeeded", "narrow");
    expect(daemon.query("narrow_db", "select * from copies")).toEqual(["2|上海"]);
  });
});
