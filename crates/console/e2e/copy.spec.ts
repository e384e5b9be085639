import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { button, choose, field, nextStep, runNow, runState } from "./support/controls";
import { test } from "./support/fixtures";

test("the wizard makes a plain copy into a drop box", async ({ page, daemon, sftp, signIn }) => {
  await signIn("copier", "admin");
  const content = Buffer.from([0x1f, 0x8b, 0, 255]);
  sftp.put("/scans/eu/a.pdf", content);
  await daemon.addSource(sftp.source("scanner"));

  await page.goto("new-job");
  await choose(page, "Read files from", /scanner/);
  await choose(page, "Write records to", /scanner/);
  await field(page, "Name").fill("copy_scans");
  await page.getByText("Copy the files as they are").click();
  await nextStep(page, 2);
  await field(page, "Path").fill("/scans");
  await field(page, "Output folder").fill("/copied");
  await page.getByText("Servers that allow no rename").click();
  await choose(page, "Way of uploading", /temporary suffix/);
  await expect(field(page, "Temporary suffix")).toHaveValue(".part");
  await nextStep(page, 3);
  await expect(page.getByText("there is nothing to map")).toBeVisible();
  await nextStep(page, 4);
  await button(page, "Create the job").click();

  await runNow(page);
  await expect(runState(page)).toHaveText("Succeeded");
  expect(readFileSync(join(sftp.folder, "copied/eu/a.pdf"))).toEqual(content);
});
