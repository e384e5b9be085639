import { join } from "node:path";

import { expect } from "@playwright/test";

import { button, dialog, field, fieldBox, listedSource } from "./support/controls";
import { test } from "./support/fixtures";
import { SftpServer } from "./support/sftp";

test("a source's form says what is wrong, and keeps the stored key", async ({ page, daemon, sftp, signIn }) => {
  await signIn("keeper", "admin");
  await daemon.addSource(sftp.source("kept"));

  await page.goto("new-data-source");
  await field(page, "Name").fill("kept");
  await field(page, "Host").fill("sftp://127.0.0.1");
  await field(page, "Port").fill(String(sftp.port));
  await field(page, "User name").fill("partner");
  await field(page, "Password").fill("not the password");
  await button(page, "Save").click();
  await expect(fieldBox(page, "Host")).toContainText("must be a bare name");
  await field(page, "Host").fill("127.0.0.1");
  await button(page, "Test connection").click();
  await expect(page.getByText("The login was refused")).toBeVisible();
  await button(page, "Save").click();
  await expect(fieldBox(page, "Name")).toContainText("This name is taken");

  await page.goto("data-sources/kept");
  await field(page, "Description").fill("Still has its key");
  await button(page, "Save").click();
  await (await listedSource(page, "kept")).click();
  await expect(field(page, "Description")).toHaveValue("Still has its key");
  await button(page, "Test connection").click();
  await expect(page.getByText("The connection works")).toBeVisible();
});

test("a changed host key is refused until an admin accepts it", async ({ page, home, daemon, signIn }) => {
  await signIn("trusting", "admin");
  const server = await SftpServer.start(join(home, "rekeyed"));
  const params = { path: { name: "rekeyed" } };
  const testSaved = async () => (await daemon.api.POST("/api/v1/data-sources/{name}/test", { params })).data;
  try {
    await daemon.addSource(server.source("rekeyed"));
    expect(await testSaved()).toEqual({ ok: true });
    const fingerprint = await server.restartWithNewHostKey();

    await page.goto("data-sources/rekeyed");
    await button(page, "Test connection").click();
    await button(page, "Accept the new key").click();
    await expect(dialog(page)).toContainText(fingerprint);
    await button(dialog(page), "Accept the new key").click();
    await expect(await listedSource(page, "rekeyed")).toBeVisible();
    expect(await testSaved()).toEqual({ ok: true });
  } finally {
    await server.stop();
  }
});
