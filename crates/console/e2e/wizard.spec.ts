// The wizard makes the job that it shows.

import { expect, type Page } from "@playwright/test";
import getPort from "get-port";

import { button, choose, field, fieldBox, nextStep, presses, runNow, runState } from "./support/controls";
import { test as base } from "./support/fixtures";
import { HOST } from "./support/sftp";

const test = base.extend<{ begin: (name: string, path: string, target?: "file") => Promise<void> }>({
  /** Takes a new job `name` to its second step, from the SFTP server to the database `name_db` or back to the server. */
  begin: ({ page, daemon, sftp, signIn }, use) =>
    use(async (name, path, target) => {
      await signIn(name, "operator");
      await daemon.addSource(sftp.source(name));
      await daemon.addDatabase(`${name}_db`);
      await page.goto("new-job");
      await field(page, "Read files from").fill(`${name} · SFTP`);
      await field(page, "Write records to").fill(target ? `${name} · SFTP` : `${name}_db`);
      await field(page, "Name").fill(name);
      await nextStep(page, 2);
      await field(page, "Path").fill(path);
    }),
});

test.use({ hasTouch: true });

async function guess(page: Page): Promise<void> {
  await Promise.all([page.waitForResponse("**/guess"), button(page, "Guess the format").click()]);
  await expect(page.locator(".ant-skeleton")).toHaveCount(0);
}

async function create(page: Page, fromStep: number): Promise<void> {
  for (let step = fromStep + 1; step <= 4; step++) {
    await nextStep(page, step);
  }
  await button(page, "Create the job").click();
  await expect(button(page, "Run now")).toBeVisible();
}

for (const [index, [way, press]] of Object.entries(presses).entries()) {
  test(`with ${way}, every date in every path of a job that writes a file follows the data date`, async ({
    page,
    daemon,
    sftp,
    begin,
  }) => {
    const name = `dated_${index}`;
    sftp.put(`/${name}/202512/orders_20251228.csv`, "id,city\n1,Oslo\n");
    sftp.put(`/${name}/202601/orders_20260105.csv`, "id,city\n2,Lima\n");
    sftp.put(`/${name}/202601/_SUCCESS`, "");
    await begin(name, `/${name}/202512/orders_20251228.csv`, "file");
    await guess(page);
    await press(page.getByText("Wait for a success marker"));
    await field(page, "Output file").fill(`/${name}_out/2025-12-28.csv`);
    await nextStep(page, 3);
    await nextStep(page, 4);
    await choose(page, "Runs", "Daily", press);
    await expect(page.getByText("a path holds a fixed date")).toBeVisible();
    await press(button(page, "Use the data date"));
    await expect(page.getByText("a path holds a fixed date")).toBeHidden();
    await create(page, 4);

    expect(await daemon.job(name)).toMatchObject({
      reader: { successMarker: { path: `/${name}/{TX_DATE:yyyyMM}/_SUCCESS` } },
    });
    await runNow(page, "2026-01-05");
    await expect(runState(page)).toHaveText("Succeeded");
    expect(sftp.read(`/${name}_out/2026-01-05.csv`)).toBe("id,city\n2,Lima\n");
  });
}

test("removing a column of a headerless file leaves the others where they went", async ({
  page,
  daemon,
  sftp,
  begin,
}) => {
  sftp.put("/bare/a.csv", "1,Oslo,Norway,north\n2,Lima,Peru,south\n");
  await begin("bare", "/bare/a.csv");
  daemon.query("bare_db", "create table bare (id integer, city text, country text, side text)");
  await guess(page);
  await field(page, "Table").fill("bare");
  await expect(fieldBox(page, "Table")).toContainText("This table exists");
  await page.getByRole("tab", { name: "Columns and types" }).click();
  const remove = (values: string) => button(page.getByRole("row").filter({ hasText: values }), "Remove").click();
  await remove("Oslo, Lima");
  await nextStep(page, 3);
  await expect(page.getByRole("row").filter({ hasText: "Norway, Peru" })).toContainText(/c2.*country/);

  // The mapping is now a list of pairs.
  await button(page, "Back").click();
  await page.getByRole("tab", { name: "Columns and types" }).click();
  await remove("Norway, Peru");
  await field(page, "Name").last().fill("c0");
  await expect(page.getByText("Another column has this name")).toBeVisible();
  await field(page, "Name").last().fill("half");
  await create(page, 2);
  await daemon.runUntil("succeeded", "bare");
  expect(daemon.query("bare_db", "select * from bare order by id")).toEqual(["1|||north", "2|||south"]);
});

test("unticking a wrongly guessed header keeps the first record", async ({ page, daemon, sftp, begin }) => {
  sftp.put("/headless/a.csv", "unknown,Oslo,x\n2,Lima,y\n3,Rome,z\n4,Bern,w\n");
  await begin("headless", "/headless/a.csv");
  await guess(page);
  await page.getByRole("tab", { name: "Columns and types" }).click();
  await button(page, "Remove").first().click();
  const header = page.getByRole("checkbox", { name: "The first record is a header" });
  await expect(header).toBeChecked();
  await header.tap();
  await field(page, "Table").fill("headless");
  await create(page, 2);
  await daemon.runUntil("succeeded", "headless");
  expect(daemon.query("headless_db", "select c1, c2 from headless")).toEqual(["Oslo|x", "Lima|y", "Rome|z", "Bern|w"]);
});

test("a table is new only if the database says so", async ({ page, daemon, signIn, addFeed }) => {
  await signIn("cautious", "operator");
  await addFeed("lookup");
  daemon.query("lookup_db", "create table Kept (id integer, city text)");
  const port = await getPort({ host: HOST });
  await daemon.addSource({ name: "lookup_down", type: "postgres", host: HOST, port, database: "d", username: "u" });

  await page.goto("jobs/lookup/edit?step=2");
  await expect(fieldBox(page, "Table")).toContainText("A new table");
  await field(page, "Table").fill("main.kept");
  await expect(fieldBox(page, "Table")).toContainText("This table exists");
  await choose(page, "Write mode", "Replace all rows");
  await expect(page.getByText("Every run deletes all the rows of main.kept")).toBeVisible();

  await button(page, "Back").click();
  await choose(page, "Write records to", "lookup_down · PostgreSQL");
  for (const step of [2, 3]) {
    await nextStep(page, step);
    await expect(page.getByText("The database did not say whether main.kept exists")).toBeVisible();
    await expect(page.getByText(/A new table|The target is new/)).toHaveCount(0);
  }
});

test("a guessed type follows the table, and a mapping that can't fit it is refused", async ({
  page,
  daemon,
  sftp,
  begin,
}) => {
  sftp.put("/fitted/2025-03-01.csv", "id,amount,town\n123,5,Oslo\n456,6,Rome\n");
  sftp.put("/fitted/2025-03-02.csv", "id,amount,town\n007,1.5,Lima\n");
  await begin("fitted", "/fitted/{TX_DATE}.csv");
  daemon.query(
    "fitted_db",
    "create table fitted (id text, amount real, city text not null, made text not null default 'x')",
  );
  await field(page, "Data date").fill("2025-03-01");
  await guess(page);
  await field(page, "Table").fill("fitted");
  await nextStep(page, 3);
  await button(page, "Next").click();
  await expect(page.locator(".ant-form-item-has-error")).toContainText(/no place for town.*Nothing fills city,/s);

  const buffer = Buffer.from("from,to\nid,id\namount,amount\ntown,cty\n");
  await page.locator("input[type=file]").setInputFiles({ name: "mapping.csv", mimeType: "text/csv", buffer });
  await expect(page.getByRole("radio", { name: "By hand" })).toBeChecked();
  await button(page, "Next").click();
  await expect(page.locator(".ant-table .ant-form-item-has-error")).toContainText("The table has no column cty");
  await field(page, "Column in the target").last().click();
  await page.getByRole("option", { name: "city" }).click();
  await create(page, 3);
  await daemon.runUntil("succeeded", "fitted", "2025-03-02");
  expect(daemon.query("fitted_db", "select id, amount, city from fitted")).toEqual(["007|1.5|Lima"]);
});

/** From `zip -P sesame`: `a.csv`, and `b.log` with the records `1;Oslo` and `2;Lima`. */
const LOCKED_ZIP =
  "UEsDBAoACQAAAId8nV1PDJR8HAAAABAAAAAFAAAAYS5jc3YHZQTDSKIylg5tBlxkpf/l8GsxLVtwkJCp4mN5UEsHCE8MlHwcAAAA" +
  "EAAAAFBLAwQKAAkAAACHfJ1dhFN4JCIAAAAWAAAABQAAAGIubG9n2UfSUED06H4WY82St0OBsD3+psR2R34CDAG+ywsEH63DjFBL" +
  "BwiEU3gkIgAAABYAAABQSwECHgMKAAkAAACHfJ1dTwyUfBwAAAAQAAAABQAAAAAAAAABAAAApIEAAAAAYS5jc3ZQSwECHgMKAAkA" +
  "AACHfJ1dhFN4JCIAAAAWAAAABQAAAAAAAAABAAAApIFPAAAAYi5sb2dQSwUGAAAAAAIAAgBmAAAApAAAAAAA";

test("a guess opens a locked zip at the entry that was asked for", async ({ page, sftp, begin }) => {
  sftp.put("/locked/both.zip", Buffer.from(LOCKED_ZIP, "base64"));
  await begin("locked", "/locked/both.zip");
  await page.getByText("Choosing, unpacking and tidying files").click();
  await field(page, "Entries of an archive").fill("*.log");
  await field(page, "Password of a zip").fill("sesame");
  await guess(page);
  await expect(page.getByRole("cell", { name: "Lima", exact: true })).toBeVisible();
  await expect(fieldBox(page, "Entries of an archive")).toContainText("*.log");
});

test("a guess's doubt stands beside its field until that is changed", async ({ page, sftp, begin }) => {
  sftp.put("/doubt/a.csv", Buffer.from("id,price\n1,\xa35\n2,\xa36\n", "latin1"));
  await begin("doubt", "/doubt/a.csv", "file");
  await guess(page);
  const doubt = fieldBox(page, "Encoding").first().locator(".ant-form-item-explain-warning");
  await expect(doubt).toBeVisible();
  await field(page, "Encoding").first().fill("iso-8859-15");
  await expect(doubt).toBeHidden();
});

test("markers, footers, totals and a column's details are set in the form", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("checker", "operator");
  sftp.put("/stated/a.csv", "# made today\nid,city,day\n¥1,-,01/03/2025\n¥2,Lima,2025-03-02\nTOTAL 3 COUNT 2\n");
  sftp.put("/stated/a.csv.ok", "");
  await addFeed("stated", {
    reader: { column: [{ name: "id", type: "long" }, { name: "city" }, { name: "day", type: "date" }] },
  });
  await page.goto("jobs/stated/edit?step=2");
  await page.getByText("Wait for a success marker").click();
  await page.getByText("One for each file").click();
  await page.getByText("Parser options").click();
  await field(page, "Drop lines that start with").fill("#");
  await field(page, "The footer starts at a line like").fill("^TOTAL");
  await choose(page, "A line break inside quotes is", "The record's end");
  await page.getByText("A quoted null text is null too").click();
  await page.getByText("Choosing, unpacking and tidying files").click();
  await choose(page, "A loaded file that has changed", "Skip it");
  await choose(page, "A copy under another name", "Load it too");
  await page.getByText("Checks against the sender's figures").click();
  await choose(page, "The record count is stated in", "The end of each file");
  await field(page, "Pattern of the count").fill("COUNT (\\d+)");
  await button(page, "Check a column's total").click();
  await field(page, "Column to add up").fill("id");
  await field(page, "Pattern of the total").fill("TOTAL (\\d+)");

  await page.getByRole("tab", { name: "Columns and types" }).click();
  for (const pattern of ["dd/MM/yyyy", "yyyy-MM-dd"]) {
    await field(page, "Date pattern").fill(pattern);
    await page.keyboard.press("Enter");
  }
  await button(page, "Expand row").first().click();
  await field(page, "Strip from both ends").fill("¥");
  await button(page, "Expand row").first().click();
  await field(page, "The column's null text").last().fill("-");
  await button(page, "Save").click();
  await expect(button(page, "Run now")).toBeVisible();

  expect((await daemon.job("stated"))?.reader).toMatchObject({
    successMarker: { perFile: "{file}.ok" },
    onRevised: "skip",
    onDuplicate: "load",
    quotedNull: true,
    csvReaderConfig: { multiline: false },
    reconcile: { recordCount: { from: "footer" }, totals: [{ column: "id", from: "footer" }] },
  });
  await daemon.runUntil("succeeded", "stated");
  expect(daemon.query("stated_db", "select id, city is null, date(day) from stated order by id")).toEqual([
    "1|1|2025-03-01",
    "2|0|2025-03-02",
  ]);
});

test("a late alert on a job with no schedule is warned of", async ({ page, signIn, addFeed }) => {
  await signIn("late", "operator");
  await addFeed("never_due", {
    alerts: [{ on: ["lateStart"], startBy: "06:00", recipients: ["late"], channels: ["inApp"] }],
  });
  await page.goto("jobs/never_due/edit?step=4");
  await expect(page.getByText("This job has no schedule")).toBeVisible();
  await choose(page, "Runs", "Daily");
  await expect(page.getByText("This job has no schedule")).toBeHidden();
});
