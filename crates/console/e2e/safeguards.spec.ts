// Nothing is broken or exposed without a word.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import type { AlertRule } from "@/api/schema";

import { button, choose, dialog, field, fieldBox, link, listedSource, logIn } from "./support/controls";
import { PASSWORD } from "./support/daemon";
import { test } from "./support/fixtures";
import { HOST, SftpServer, USERNAME } from "./support/sftp";

const named = (name: string) => ({ params: { path: { name } } });
const telling = (...recipients: string[]): AlertRule[] => [{ on: ["finalFailure"], recipients, channels: ["inApp"] }];
const keyField = /^Private key/;

test("a demoted user loses the buttons, and sees no record on any page", async ({
  page,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  await signIn("demoted", "operator");
  sftp.put("/private/a.csv", "id,city\nJane Doe,Oslo\n");
  await addFeed("private", { alerts: telling("demoted") });
  const run = await daemon.runUntil("failed", "private");
  const main = page.getByRole("main");
  await page.goto(`runs/${run}`);
  await expect(main).toContainText("Jane Doe");
  await expect(button(page, "Retry")).toBeVisible();

  await daemon.api.PUT("/api/v1/users/{name}", { ...named("demoted"), body: { name: "demoted", role: "viewer" } });
  await expect(button(page, "Retry")).toHaveCount(0);
  await expect(main).not.toContainText("Jane Doe");
  for (const path of ["", "inbox", `runs/${run}?tab=files`, `runs/${run}?tab=log`]) {
    await page.goto(path);
    await expect(main).toContainText("[record text hidden]");
    await expect(main).not.toContainText("Jane Doe");
  }
});

test("after a login in another tab, a tab shows and acts as the user whom it names", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("earlier", "operator");
  await daemon.addUser("later", "operator");
  await addFeed("for_earlier", { alerts: telling("earlier"), retry: { attempts: 1 } });
  await addFeed("for_later", { alerts: telling("later"), retry: { attempts: 1 } });
  await daemon.runUntil("failed", "for_earlier");
  await daemon.runUntil("failed", "for_later");
  await page.goto("inbox");
  await expect(page.getByRole("main")).toContainText("for_earlier");

  // Held back, so that the tab still shows the earlier user when it is clicked.
  const gate = new EventTarget();
  const released = once(gate, "open");
  await page.route("**/api/v1/me", (route) => released.then(() => route.fallback()));
  const login = { data: { name: "later", password: PASSWORD }, headers: { "X-Requested-With": "test" } };
  await expect(await page.request.post("api/v1/login", login)).toBeOK();
  const marked = page.waitForResponse("**/api/v1/notifications/read");
  await button(page, "Mark all as read").click();
  expect((await marked).status()).toBe(401);
  await expect(page.getByRole("main")).not.toContainText("for_later");
  gate.dispatchEvent(new Event("open"));

  await expect(button(page, "later")).toBeVisible();
  await expect(page.getByRole("main")).toContainText("for_later");
  await expect(page.getByRole("main")).not.toContainText("for_earlier");
  await expect(button(page, "Mark as read")).toHaveCount(1);
});

test("the host key that a new source was tested with is shown and pinned", async ({ page, home, daemon, signIn }) => {
  await signIn("pinner", "admin");
  const server = await SftpServer.start(join(home, "pinned"));
  try {
    const tested = await server.restartWithNewHostKey();
    await page.goto("new-data-source");
    const texts = { Name: "pinned", Host: HOST, Port: String(server.port), "User name": USERNAME };
    for (const [label, text] of Object.entries(texts)) {
      await field(page, label).fill(text);
    }
    await page.getByLabel(keyField).fill(readFileSync(server.keyFile, "utf8"));
    await button(page, "Test connection").click();
    await expect(page.getByRole("alert").filter({ hasText: "The connection works" })).toContainText(tested);

    const changed = await server.restartWithNewHostKey();
    await field(page, "Description").fill("Edited after the test");
    await button(page, "Save").click();
    await expect(await listedSource(page, "pinned")).toBeVisible();
    const { data } = await daemon.api.POST("/api/v1/data-sources/{name}/test", named("pinned"));
    expect(data?.error).toMatchObject({ code: "hostKey", hostKey: changed });
  } finally {
    await server.stop();
  }
});

test("a stored secret is lost only by choice", async ({ page, daemon, sftp, signIn }) => {
  await signIn("mover", "admin");
  await daemon.addSource({ ...sftp.source("moved"), password: "first" });
  const read = async () => (await daemon.api.GET("/api/v1/data-sources/{name}", named("moved"))).data;
  const keyBox = page.locator(".ant-form-item", { has: page.getByLabel(keyField) });
  await page.goto("data-sources/moved");

  for (const buffer of [readFileSync(`${sftp.keyFile}.pub`), Buffer.from("")]) {
    await page.locator("input[type=file]").setInputFiles({ name: "key", mimeType: "text/plain", buffer });
    await expect(page.getByLabel(keyField)).toHaveValue(buffer.toString());
    await button(page, "Save").click();
    await expect(keyBox).toContainText("whole text");
  }

  await page.getByLabel(keyField).fill("x");
  await page.getByLabel(keyField).clear();
  await field(page, "Port").fill("2222");
  await button(page, "Save").click();
  await expect(fieldBox(page, "Password")).toContainText("give this again");
  await expect(keyBox).toContainText("give this again");
  expect(await read()).toMatchObject({ port: sftp.port, secretsSet: ["password", "privateKey"] });
  await field(page, "Password").fill("second");
  await button(keyBox, "Remove").click();
  await button(page, "Save").click();
  await expect.poll(read).toMatchObject({ port: 2222, secretsSet: ["password"] });
});

test("what jobs depend on is refused, with links to them", async ({ page, daemon, signIn, addFeed }) => {
  await signIn("tidier", "admin");
  await daemon.addUser("alerted", "viewer");
  await addFeed("dependent", { alerts: telling("alerted") });

  await page.goto("users");
  await button(page.getByRole("row", { name: "alerted" }), "Delete").click();
  await button(dialog(page), "Delete").click();
  await link(dialog(page), "dependent").click();
  await expect(page).toHaveURL(`${daemon.url}jobs/dependent`);

  await page.goto("data-sources/dependent_in");
  await choose(page, "Type", "FTP");
  await button(page, "Save").click();
  await expect(link(page.getByRole("alert"), "dependent")).toBeVisible();
  await button(page, "Delete").click();
  await button(dialog(page), "Delete").click();
  await expect(link(dialog(page), "dependent")).toBeVisible();
});

test("changing a password that the configuration sets comes with a warning", async ({ page }) => {
  await page.goto("users");
  await logIn(page, "admin", PASSWORD);
  await button(page.locator("tr", { has: page.getByText("admin", { exact: true }) }), "Edit").click();
  await field(page, "Password").fill("another password");
  await expect(dialog(page)).toContainText("at its next start");
  await button(dialog(page), "Cancel").click();

  await button(page, "admin").click();
  await page.getByRole("menuitem", { name: "Change password" }).click();
  await expect(dialog(page)).toContainText("at its next start");
});
