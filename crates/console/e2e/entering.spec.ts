// What was entered is what is used, or the form says why not.

import { expect, type Page } from "@playwright/test";

import {
  button,
  choose,
  dialog,
  field,
  fieldBox,
  link,
  logIn,
  presses,
  pressWithoutFocus,
  runState,
} from "./support/controls";
import { PASSWORD } from "./support/daemon";
import { test } from "./support/fixtures";

test.use({ hasTouch: true });

const saved = (page: Page) => expect(button(page, "Run now")).toBeVisible();

const ways = Object.entries({ ...presses, "a press that takes no focus": pressWithoutFocus });
for (const [index, [way, press]] of ways.entries()) {
  test(`a date and a time are used as typed, when ${way} follows at once`, async ({
    page,
    daemon,
    signIn,
    addFeed,
  }) => {
    const name = `at_once_${index}`;
    await signIn(name, "operator");
    await addFeed(name, { reader: { onNoFiles: "succeed" }, schedule: { type: "daily", at: "02:30" } });

    await page.goto(`jobs/${name}/edit?step=4`);
    await field(page, "At").fill(["8:30", "0830", "８：３０"][index] ?? "");
    await press(button(page, "Save"));
    await saved(page);
    expect((await daemon.job(name))?.schedule).toMatchObject({ at: "08:30" });

    await press(button(page, "Run now"));
    await field(dialog(page), "Data date").fill(["2025-12-5", "20251205", "2025/12/05"][index] ?? "");
    await press(button(dialog(page), "Run"));
    await expect(page.getByRole("heading", { name: "Run for 2025-12-05" })).toBeVisible();
  });
}

for (const [index, [way, press]] of Object.entries(presses).entries()) {
  test(`each choice sticks at ${way}, and another schedule keeps the time`, async ({
    page,
    daemon,
    signIn,
    addFeed,
  }) => {
    const name = `choices_${index}`;
    await signIn(name, "operator");
    await addFeed(name, { schedule: { type: "weekly", days: ["tue", "fri"], at: "06:45" } });
    await page.goto(`jobs/${name}/edit?step=4`);
    for (const type of ["Daily", "Monthly", "Hourly", "Weekly"]) {
      await choose(page, "Runs", type, press);
    }
    await choose(page, "Times missed while stopped", "Skip", press);
    await field(page, "Time zone").fill("berlin");
    await press(button(page, "Save"));
    await saved(page);
    expect(await daemon.job(name)).toMatchObject({
      timezone: "Europe/Berlin",
      schedule: { type: "weekly", days: ["tue", "fri"], at: "06:45", missed: "skip" },
    });
  });
}

test("an option stays where it first shows, so that a press and its release meet the same one", async ({
  page,
  signIn,
}) => {
  await signIn("steady", "operator");
  await page.goto("new-job?step=4");
  await expect(page.getByText("The job runs only when someone starts it.")).toBeVisible();
  const places = page.evaluate(async () => {
    const tops: number[] = [];
    while (tops.length < 20) {
      await new Promise(requestAnimationFrame);
      const box = [...document.querySelectorAll("[role=option]")].at(-1)?.getBoundingClientRect();
      if (box?.height && box.top > 0) {
        tops.push(box.top);
      }
    }
    return [...new Set(tops)];
  });
  await field(page, "Runs").click();
  expect(await places).toHaveLength(1);
});

test("text that stands for no value stops the form, also from another step", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("careless", "operator");
  await addFeed("unreadable", { schedule: { type: "daily", at: "02:30" } });
  const before = await daemon.job("unreadable");

  await page.goto("jobs/unreadable/edit?step=4");
  for (const [label, wrong, advice, right] of [
    ["Rate limit", "1,5", "no comma or unit", "1.5"],
    ["Rate limit", "500k", "no comma or unit", "0.5"],
    ["At", "25:00", "Write a time", "7"],
  ] as const) {
    await field(page, label).fill(wrong);
    await button(page, "Back").click();
    await button(page, "Save").click();
    await expect(fieldBox(page, label)).toContainText(advice);
    await expect(field(page, label)).toHaveValue(wrong);
    await field(page, label).fill(right);
  }
  expect(await daemon.job("unreadable")).toEqual(before);
  await button(page, "Save").click();
  await saved(page);
  expect(await daemon.job("unreadable")).toMatchObject({
    limits: { bytesPerSecond: 500_000 },
    schedule: { at: "07:00" },
  });

  await button(page, "Run now").click();
  await field(dialog(page), "Data date").fill("2026-02-30");
  await button(dialog(page), "Run").click();
  await expect(fieldBox(page, "Data date")).toContainText("Write a date");
  await button(dialog(page), "Pick from a calendar").click();
  await page.getByRole("tooltip").getByText("15", { exact: true }).click();
  await expect(field(dialog(page), "Data date")).toHaveValue(/^\d{4}-\d\d-15$/);
  expect((await daemon.job("unreadable"))?.lastRun).toBeFalsy();
});

test("a list keeps what is typed into it", async ({ page, daemon, signIn, addFeed }) => {
  await signIn("list_typist", "operator");
  await addFeed("lists");
  await page.goto("jobs/lists/edit?step=2");
  await page.getByText("Parser options").click();
  await field(page, "Text that means null").pressSequentially("N/A");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await field(page, "Text that means null").pressSequentially("not known");
  await page.getByText("Choosing, unpacking and tidying files").click();
  await field(page, "Except names like").fill("old report*.csv");
  await field(page, "Only names like").pressSequentially("*.csv *.txt");
  await pressWithoutFocus(button(page, "Save"));
  await saved(page);
  const reader = (await daemon.job("lists"))?.reader;
  expect(reader).toMatchObject({ nullFormat: ["\\N", "N/A", "not known"], include: ["*.csv", "*.txt"] });
  expect([reader?.exclude].flat()).toEqual(["old report*.csv"]);
});

test("a backfill takes its typed dates, and Enter in one starts nothing", async ({ page, daemon, signIn, addFeed }) => {
  await signIn("range_typist", "operator");
  await addFeed("typed_range", { reader: { path: "/typed_range/{TX_DATE}.csv", onNoFiles: "succeed" } });
  await page.goto("jobs/typed_range");
  await page.locator(".months").getByRole("button").first().click();
  await button(page, "Backfill").click();
  await field(page, "First data date").fill("2025/3/1");
  await page.keyboard.press("Enter");
  await expect(field(page, "First data date")).toHaveValue("2025-03-01");
  await field(page, "Last data date").fill("20250302");
  await button(dialog(page), "Start").tap();
  await expect(dialog(page)).toBeHidden();
  const runs = await daemon.api.GET("/api/v1/runs", { params: { query: { job: "typed_range" } } });
  expect(runs.data?.items.map(({ dataDate }) => dataDate).sort()).toEqual(["2025-03-01", "2025-03-02"]);
});

test("Run now takes an hour, and can skip or reload what has landed", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("hourly", "operator");
  sftp.put("/by_hour/2025030108/a.csv", "id,city\n1,Oslo\n");
  await addFeed("by_hour", { dataDateOffset: 0, reader: { path: "/by_hour/{RUN_TIME:yyyyMMddHH}" } });
  async function runAtEight(repeats: string) {
    await page.goto("jobs/by_hour");
    await button(page, "Run now").click();
    await field(dialog(page), "Data date").fill("2025-03-01");
    await field(page, "Hour").fill("8");
    await choose(page, "Files loaded before", repeats);
    await button(dialog(page), "Run").click();
    await expect(runState(page)).toHaveText("Succeeded");
    return daemon.query("by_hour_db", "select id from by_hour order by id");
  }
  expect(await runAtEight("As the job says")).toEqual(["1"]);
  sftp.put("/by_hour/2025030108/b.csv", "id,city\n2,Lima\n");
  expect(await runAtEight("Skip what is loaded")).toEqual(["1", "2"]);
  expect(await runAtEight("Load them again")).toEqual(["1", "1", "2", "2"]);
});

test("a half-made job outlives another target, a menu click, a reload and the session, but its secret doesn't", async ({
  page,
  daemon,
  sftp,
  signIn,
}) => {
  await signIn("drafter", "operator");
  await daemon.addSource(sftp.source("draft_in"));
  await daemon.addDatabase("draft_db");
  await page.goto("new-job");
  await choose(page, "Read files from", "draft_in · SFTP");
  await choose(page, "Write records to", "draft_db · SQLite");
  await field(page, "Name").fill("half_made");
  await button(page, "Next").click();
  await field(page, "Table").fill("half");
  await page.getByText("Choosing, unpacking and tidying files").click();
  await field(page, "Password of a zip").fill("open-sesame");
  await button(page, "Back").click();
  await choose(page, "Write records to", "draft_in · SFTP");

  await link(page, "Jobs").click();
  await link(page, "New job").first().click();
  await expect(field(page, "Name")).toHaveValue("half_made");
  await page.context().clearCookies();
  await page.reload();
  await logIn(page, "drafter", PASSWORD);
  await expect(page.getByText("This is your unsaved draft")).toBeVisible();
  await choose(page, "Write records to", "draft_db · SQLite");
  await button(page, "Next").click();
  await expect(field(page, "Table")).toHaveValue("half");
  expect(JSON.stringify(await page.context().storageState())).toMatch(/^(?!.*open-sesame).*half_made/);

  await button(page, "Discard the draft").click();
  await page.goto("new-job");
  await expect(field(page, "Name")).toHaveValue("");
});

test("picking another file keeps the edited columns, and an added column shows", async ({
  page,
  daemon,
  sftp,
  signIn,
}) => {
  await signIn("picker", "operator");
  const names = Array.from({ length: 20 }, (_, index) => `field_${index}`);
  for (const file of ["a", "b"]) {
    sftp.put(`/many_fields/${file}.csv`, `${names.join()}\n${names.map((_, index) => index + 1).join()}\n`);
  }
  await daemon.addSource(sftp.source("wide"));
  await page.goto("new-job");
  await choose(page, "Read files from", "wide · SFTP");
  await choose(page, "Write records to", "wide · SFTP");
  await field(page, "Name").fill("wide");
  await button(page, "Next").click();
  await button(page, "Browse").click();
  await button(dialog(page), "many_fields").click();
  await button(dialog(page), "a.csv").click();
  await page.getByRole("tab", { name: "Columns and types" }).click();
  await expect(field(page, "Name").first()).toHaveValue("field_0");
  await field(page, "Name").first().fill("renamed");

  await button(page, "Browse").click();
  await button(dialog(page), "b.csv").click();
  await expect(page.getByText("The format and the columns stay")).toBeVisible();
  await expect(field(page, "Name").first()).toHaveValue("renamed");
  await button(page, "Add a column").click();
  await expect(field(page, "Name")).toHaveValue("data_date");
});

test("a half-made source outlives a reload, but its password doesn't", async ({ page, signIn }) => {
  await signIn("source_drafter", "admin");
  await page.goto("new-data-source");
  await choose(page, "Type", "FTP");
  await field(page, "Name").fill("half_source");
  await field(page, "Password").fill("open-sesame");
  await choose(page, "Type", "PostgreSQL");
  await field(page, "Database").fill("dw");

  await page.reload();
  await expect(page.getByText("This is your unsaved draft")).toBeVisible();
  await expect(field(page, "Name")).toHaveValue("half_source");
  await expect(field(page, "Database")).toHaveValue("dw");
  await expect(field(page, "Password")).toHaveValue("");
  expect(JSON.stringify(await page.context().storageState())).not.toContain("open-sesame");
});
