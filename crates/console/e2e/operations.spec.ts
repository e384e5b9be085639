import { expect } from "@playwright/test";

import { button, choose, dialog, field, link, runState } from "./support/controls";
import { test } from "./support/fixtures";

test("a dirty record is corrected in place and lands once", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("mender", "operator");
  sftp.put("/mend/a.csv", "city,id\nOslo,1\nLima,two\nPune,three\n");
  await addFeed("mend", { limits: { dirtyRecords: 2 } });
  await page.goto(`runs/${await daemon.runUntil("succeeded", "mend")}`);
  await page.getByRole("tab", { name: "Dirty records" }).click();
  await field(page, "Line 3 of /mend/a.csv").fill("Lima,2");
  await button(page, "Replay 1 corrected").click();
  await expect(runState(page)).toHaveText("Succeeded");

  await link(page, "The first run").click();
  await page.getByRole("tab", { name: "Dirty records" }).click();
  await expect(page.getByRole("row", { name: "Lima,two" })).toContainText("Replayed");
  await button(page, "Replay all").click();
  await button(dialog(page), "Replay all").click();
  await expect(link(page, "The first run")).toBeVisible();
  await expect(runState(page)).toHaveText("Succeeded, some dirty");
  expect(daemon.query("mend_db", "select * from mend order by id")).toEqual(["1|Oslo", "2|Lima"]);
});

test("a calendar is edited in its year, and a job keeps to it and can go back", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("calendar_keeper", "admin");
  await addFeed("planned", { schedule: { type: "daily", at: "09:00" } });
  await page.goto("calendars");
  await link(page, "New calendar").click();
  await field(page, "Name").fill("office");
  await page
    .getByRole("button", { name: /Working day$/ })
    .first()
    .click();
  await page
    .getByRole("button", { name: /Weekend$/ })
    .first()
    .click();
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: "office" })).toContainText(/Sun11/);

  await page.goto("jobs/planned/edit");
  await page.getByText("Rules", { exact: true }).click();
  await choose(page, "Only on the working days of", "office");
  await choose(page, "Deliveries are due", "Each day, by a time");
  await button(page, "Save").click();
  await expect(page.getByText("A file by 09:00")).toBeVisible();
  expect(await daemon.savedJob("planned")).toMatchObject({ schedule: { calendar: "office" }, expect: { by: "09:00" } });

  await button(page, "Go back").click();
  await button(dialog(page), "Go back").click();
  await expect(page.getByText("A file by 09:00")).toBeHidden();
  await page.goto("audit?user=calendar_keeper");
  await expect(page.getByRole("row", { name: "calendar_keeper" })).toHaveText([
    /Changedjobs\/planned/,
    /Changedjobs\/planned/,
    /Createdcalendars\/office/,
    /Logged in/,
  ]);
});

test("an overdue feed, and the run that waits for it, say so", async ({ page, daemon, signIn, addFeed }) => {
  await signIn("night", "viewer");
  await addFeed("silent", { tags: ["carrier"], expect: { every: "1s" } });
  await addFeed("behind", { after: ["silent"] });
  await page.goto(`runs/${await daemon.runUntil("waiting", "behind")}`);
  await link(page, "silent").click();
  await expect(link(page, "behind")).toBeVisible();
  await expect.poll(() => daemon.job("silent")).toMatchObject({ overdue: true });
  await link(page, "Overview").click();
  await expect(page.getByRole("row", { name: "Overdue silent" })).toContainText("At least every 1s");
  await page.goto("jobs?tag=carrier");
  await expect(page.getByRole("row", { name: /silent|behind/ })).toHaveText([/^silent.*Overdue/]);
});
