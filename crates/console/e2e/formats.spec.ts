// The wizard, for files that are not delimited text.

import { expect, type Page } from "@playwright/test";

import { button, choose, field, nextStep, runNow, runState } from "./support/controls";
import { test as base } from "./support/fixtures";
import { python } from "./support/programs";

const test = base.extend<{ begin: (name: string, path: string) => Promise<void> }>({
  /** Takes a new job `name` to its second step, with its format guessed, and the table `name` in `name_db`. */
  begin: ({ page, daemon, sftp, signIn }, use) =>
    use(async (name, path) => {
      await signIn(name, "operator");
      await daemon.addSource(sftp.source(name));
      await daemon.addDatabase(`${name}_db`);
      await page.goto("new-job");
      await field(page, "Read files from").fill(`${name} · SFTP`);
      await field(page, "Write records to").fill(`${name}_db`);
      await field(page, "Name").fill(name);
      await nextStep(page, 2);
      await field(page, "Path").fill(path);
      await button(page, "Guess the format").click();
      await field(page, "Table").fill(name);
      await field(page, "Create the table if it is missing").check();
    }),
});

const previewCell = (page: Page, text: string) =>
  page.locator(".preview").getByRole("cell", { name: text, exact: true });

async function createAndRun(page: Page): Promise<void> {
  await nextStep(page, 3);
  await nextStep(page, 4);
  await button(page, "Create the job").click();
  await runNow(page);
  await expect(runState(page)).toHaveText("Succeeded");
}

test("a workbook's sheet is picked from a list, and its columns follow", async ({ page, daemon, sftp, begin }) => {
  const script = `import io, openpyxl
book = openpyxl.Workbook(); book.active.append(["note"]); book.active.append(["read me"])
sheet = book.create_sheet("明细"); sheet.append(["id", "city"]); sheet.append([7, "Oslo"])
book.save(out := io.BytesIO()); print(out.getvalue().hex())`;
  sftp.put("/sheets/a.xlsx", Buffer.from(python(script).trim(), "hex"));
  await begin("sheets", "/sheets/a.xlsx");
  await expect(page.getByText("these sheets have cells too")).toBeVisible();
  await expect(field(page, "Delimiter")).toBeHidden();
  await field(page, "Sheet").click();
  await page.getByTitle("明细").click();
  await expect(previewCell(page, "Oslo")).toBeVisible();
  await createAndRun(page);
  expect(daemon.query("sheets_db", "select id || city from sheets")).toEqual(["7Oslo"]);
});

test("fixed columns are cut and joined on the ruler", async ({ page, daemon, sftp, begin }) => {
  sftp.put("/ruled/a.txt", "H20260301\nD1112张三  00125\nD2122Ada     00050\nT2\n");
  await begin("ruled", "/ruled/a.txt");
  const cut = (position: number) => button(page, `Cut after position ${position}`);
  for (const guessed of [5, 13]) {
    await expect(cut(guessed)).toHaveAttribute("aria-pressed", "true");
  }
  for (const position of [3, 4, 4]) {
    await cut(position).click();
  }
  await expect(previewCell(page, "张三")).toBeVisible();
  await createAndRun(page);
  const rows = daemon.query("ruled_db", "select c0 || ' ' || c3 || ' ' || c1 || ' ' || c2 from ruled");
  expect(rows).toEqual(["11 12 张三 00125", "21 22 Ada 00050"]);
});

test("a JSON document's records are found, and a change of format drops its keys", async ({
  page,
  daemon,
  sftp,
  begin,
}) => {
  sftp.put("/wrapped/a.json", JSON.stringify({ data: [{ id: 1, tags: ["a"] }] }));
  await begin("wrapped", "/wrapped/a.json");
  await expect(field(page, "The records are at")).toHaveValue("/data");
  await choose(page, "File type", "CSV");
  await expect(field(page, "The records are at")).toBeHidden();
  await expect(page.getByText("is of no use")).toBeHidden();
  await choose(page, "File type", "JSON array");
  await expect(previewCell(page, '["a"]')).toBeVisible();
  await createAndRun(page);
  expect(daemon.query("wrapped_db", "select tags from wrapped")).toEqual(['["a"]']);
});
