import { expect } from "@playwright/test";

import { button, choose, dialog, field, fieldBox, link, logIn, runState } from "./support/controls";
import { Daemon, PASSWORD } from "./support/daemon";
import { test } from "./support/fixtures";

test("a viewer sees jobs and runs, and can change nothing", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("auditor", "viewer");
  sftp.put("/guarded/a.csv", "id,city\nsecret,Oslo\n");
  await addFeed("guarded");
  const run = await daemon.runUntil("failed", "guarded");
  const main = page.getByRole("main");
  const changes = /^(New|Edit|Delete|Save|Run now|Pause|Retry|Backfill|Test connection|Cancel)/;

  const pages = {
    "": "guarded",
    jobs: "guarded",
    "jobs/guarded": "Data dates",
    "data-sources": "guarded_in",
    "data-sources/guarded_in": "Root folder",
    [`runs/${run}?tab=dirty`]: "viewers can't see",
    "new-job": "needs the role",
    "jobs/guarded/edit": "needs the role",
    "new-data-source": "needs the role",
    users: "needs the role",
    tokens: "needs the role",
  };
  for (const [path, text] of Object.entries(pages)) {
    await page.goto(path);
    await expect(main).toContainText(text);
    await expect(main.getByRole("button", { name: changes }).or(main.getByRole("link", { name: changes }))).toHaveCount(
      0,
    );
    await expect(link(page, "Users")).toHaveCount(0);
  }
  const pause = await page.request.post("api/v1/jobs/guarded/pause", { headers: { "X-Requested-With": "test" } });
  expect(pause.status()).toBe(403);
});

test("a link leads through the login to its page, and the session is guarded", async ({
  page,
  daemon,
  sftp,
  addFeed,
}) => {
  await daemon.addUser("linked", "operator");
  sftp.put("/linked/a.csv", "id,city\n1,Oslo\n");
  await addFeed("linked");
  await page.goto(`runs/${await daemon.runUntil("succeeded", "linked")}`);

  await logIn(page, "linked", "not the password");
  await expect(fieldBox(page, "Password")).toContainText("is wrong");
  await logIn(page, "linked", PASSWORD);
  await expect(runState(page)).toHaveText("Succeeded");
  expect(await page.context().cookies()).toMatchObject([
    { httpOnly: true, sameSite: "Strict", path: "/tools/longshore/" },
  ]);
  // As another site's form would send it: with the cookie, and without the console's header.
  expect((await page.request.post("api/v1/jobs/linked/pause")).status()).toBe(403);

  await button(page, "linked").click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await expect(button(page, "Log in")).toBeVisible();
  expect((await page.request.get("api/v1/me")).status()).toBe(401);
});

test("an admin makes a user and a token, and revokes it", async ({ page, daemon, signIn }) => {
  await signIn("boss", "admin");
  await page.goto("users");
  await button(page, "New user").click();
  await field(page, "User name").fill("robot");
  await field(page, "Password").fill("short");
  await button(page, "Save").click();
  await expect(field(page, "Password")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Password").clear();
  await choose(page, "Role", "Viewer");
  await button(page, "Save").click();
  await expect(page.getByRole("row", { name: "robot" })).toContainText("Viewer");

  await link(page, "API tokens").click();
  await button(page, "New token").click();
  await field(page, "Purpose").fill("Dashboard");
  await choose(page, "Acts as", "robot");
  await button(page, "Create").click();
  const token = await page.getByRole("alert").getByRole("code").innerText();
  const me = () => fetch(`${daemon.url}api/v1/me`, { headers: { Authorization: `Bearer ${token}` } });
  expect(await (await me()).json()).toMatchObject({ name: "robot", role: "viewer" });

  await button(page.getByRole("row", { name: "Dashboard" }), "Revoke").click();
  await button(dialog(page), "Revoke").click();
  await expect.poll(async () => (await me()).status).toBe(401);
});

test("with no path prefix, pages show their empty, missing and failed states", async ({ browser, home }) => {
  const daemon = await Daemon.start(`${home}/plain`, "");
  const page = await browser.newPage({ baseURL: daemon.url });
  try {
    await page.goto("jobs/absent");
    await logIn(page, "admin", PASSWORD);
    await expect(page.getByRole("alert")).toContainText("There is no job of this name");
    const texts = {
      Overview: "Set up your first feed",
      Jobs: "No job yet",
      Runs: "Nothing has run yet",
      Inbox: "No alerts",
    };
    for (const [name, text] of Object.entries(texts)) {
      await link(page.getByRole("navigation"), name).click();
      await expect(page.getByRole("main")).toContainText(text);
    }
    await daemon.stop();
    await link(page, "Users").click();
    await expect(page.getByRole("alert")).toContainText("Longshore did not answer");
  } finally {
    await page.close();
    await daemon.stop();
  }
});
