// An action hits what it names, once.

import { join } from "node:path";

import { expect, type Page } from "@playwright/test";

import { button, choose, dialog, field, listedSource, runState } from "./support/controls";
import { test } from "./support/fixtures";
import { SftpServer } from "./support/sftp";

const named = (name: string) => ({ params: { path: { name } } });

/** The next POST there reaches the daemon, and its reply is lost. */
async function loseNextReply(page: Page, path: string): Promise<void> {
  let isLost = false;
  await page.route(`**/api/v1/${path}`, async (route) => {
    if (isLost || route.request().method() !== "POST") {
      return route.fallback();
    }
    isLost = true;
    await expect(await route.fetch()).toBeOK();
    return route.abort();
  });
}

test("a dialog deletes the user whom it names, though the list refreshes under it", async ({
  page,
  daemon,
  signIn,
}) => {
  await signIn("remover", "admin");
  for (const name of ["w1", "w2", "w3"]) {
    await daemon.addUser(name, "viewer");
  }
  const row = (name: string) => page.locator("tr", { has: page.getByText(name, { exact: true }) });
  await page.goto("users");
  await button(row("w2"), "Delete").click();
  await expect(dialog(page)).toContainText("Delete w2?");

  await daemon.api.DELETE("/api/v1/users/{name}", named("w1"));
  await expect(row("w1")).toHaveCount(0);
  await button(dialog(page), "Delete").click();
  await expect(row("w2")).toHaveCount(0);
  const names = (await daemon.api.GET("/api/v1/users")).data?.items.map(({ name }) => name);
  expect(names?.filter((name) => /^w\d$/.test(name))).toEqual(["w3"]);
});

test("a job's second editor sees what the first changed, and undoes none of it", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("second_editor", "operator");
  await addFeed("shared");
  await page.goto("jobs/shared/edit");
  await field(page, "Description").fill("Mine");
  const theirs = await daemon.savedJob("shared");
  await daemon.api.PUT("/api/v1/jobs/{name}", {
    ...named("shared"),
    body: { ...theirs, description: "Theirs", reader: { ...theirs.reader, path: "/moved" } },
  });

  await button(page, "Save").click();
  await expect(dialog(page).getByRole("row", { name: "Path" })).toContainText(/\/shared.*\/moved.*Theirs stays/);
  await expect(dialog(page).getByRole("row", { name: "Description" })).toContainText(/Theirs.*Yours replaces it Mine/);
  await button(dialog(page), "Keep editing").click();
  await expect(dialog(page)).toHaveCount(0);
  expect(await daemon.job("shared")).toMatchObject({ description: "Theirs" });

  await button(page, "Save").click();
  await button(dialog(page), "Merge and save").click();
  await expect.poll(() => daemon.job("shared")).toMatchObject({ description: "Mine", reader: { path: "/moved" } });
});

test("a save that comes between a source's read and its write is shown too", async ({ page, daemon, sftp, signIn }) => {
  await signIn("racer", "admin");
  await daemon.addSource(sftp.source("raced"));
  await page.goto("data-sources/raced");
  await field(page, "Description").fill("Mine");
  await page.route(
    (url) => url.pathname.endsWith("/api/v1/data-sources/raced") && !url.search,
    async (route) => {
      if (route.request().method() === "PUT") {
        const body = { ...sftp.source("raced"), maxConnections: 3 };
        await daemon.api.PUT("/api/v1/data-sources/{name}", { ...named("raced"), body });
      }
      await route.fallback();
    },
  );
  const refused = page.waitForResponse((response) => response.status() === 412);
  await button(page, "Save").click();
  await refused;
  await expect(dialog(page)).toContainText("Most connections");
  await button(dialog(page), "Merge and save").click();
  await expect(await listedSource(page, "raced")).toBeVisible();
  const { data } = await daemon.api.GET("/api/v1/data-sources/{name}", named("raced"));
  expect(data).toMatchObject({ description: "Mine", maxConnections: 3, secretsSet: ["privateKey"] });
});

test("editing a user's address doesn't undo a demotion", async ({ page, daemon, signIn }) => {
  await signIn("clerk", "admin");
  await daemon.addUser("leaver", "admin");
  await page.goto("users");
  await button(page.getByRole("row", { name: "leaver" }), "Edit").click();
  await field(page, "Email").fill("leaver@example.com");
  await daemon.api.PUT("/api/v1/users/{name}", { ...named("leaver"), body: { name: "leaver", role: "viewer" } });
  await button(page, "Save").click();
  await button(page, "Keep editing").click();
  await expect(button(page, "Keep editing")).toHaveCount(0);
  await expect(field(page, "Email")).toHaveValue("leaver@example.com");
  await button(page, "Save").click();
  await button(page, "Merge and save").click();
  await expect(page.getByRole("row", { name: "leaver@example.com" })).toContainText("Viewer");
});

test("a run whose reply was lost starts once, even after a reload", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("repeater", "operator");
  sftp.put("/repeated/a.csv", "id,city\n1,Oslo\n");
  await addFeed("repeated");
  const runs = async () => (await daemon.api.GET("/api/v1/runs", { params: { query: { job: "repeated" } } })).data;
  async function start() {
    await page.goto("jobs/repeated");
    await button(page, "Run now").click();
    await button(dialog(page), "Run").click();
  }
  await loseNextReply(page, "jobs/repeated/runs");
  await start();
  await expect(dialog(page)).toContainText("Longshore did not answer");
  await start();
  await expect(runState(page)).toHaveText("Succeeded");
  expect((await runs())?.items).toHaveLength(1);

  await start();
  await expect(runState(page)).toBeVisible();
  expect((await runs())?.items).toHaveLength(2);
});

test("a create whose reply was lost can be sent again", async ({ page, daemon, signIn }) => {
  await signIn("creator", "admin");
  async function submitTwice(path: string, name: string) {
    await loseNextReply(page, path);
    await button(page, name).click();
    await expect(page.getByText("Longshore did not answer")).toBeVisible();
    await button(page, name).click();
  }
  await page.goto("new-data-source");
  await choose(page, "Type", "SQLite");
  await field(page, "Name").fill("made_once");
  await field(page, "Database file").fill(daemon.databasePath("made_once"));
  await submitTwice("data-sources", "Save");
  await expect(await listedSource(page, "made_once")).toBeVisible();

  await page.goto("users");
  await button(page, "New user").click();
  await field(page, "User name").fill("made_once");
  await field(page, "Password").fill("kept out of storage");
  await submitTwice("users", "Save");
  await expect(dialog(page)).toHaveCount(0);

  await page.goto("tokens");
  await button(page, "New token").click();
  await field(page, "Purpose").fill("Made once");
  await submitTwice("tokens", "Create");
  await expect(page.getByText("Copy the token now")).toBeVisible();
  await expect(page.getByRole("row", { name: "Made once" })).toHaveCount(1);
});

test("a job and its backfill are made once, though their replies were lost", async ({
  page,
  daemon,
  signIn,
  addFeed,
}) => {
  await signIn("job_creator", "operator");
  await addFeed("pattern", { reader: { path: "/pattern/{TX_DATE}.csv", onNoFiles: "succeed" } });
  const { reader, writer } = await daemon.savedJob("pattern");
  const editor = field(page, "The job as JSON");
  await page.goto("new-job?view=json");
  await editor.fill(JSON.stringify({ name: "pattern", reader, writer }));
  await button(page, "Create the job").click();
  await expect(page.getByRole("alert")).toContainText("This name is taken");

  await editor.fill(JSON.stringify({ name: "job_once", reader, writer }));
  await loseNextReply(page, "jobs");
  await button(page, "Create the job").click();
  await expect(page.getByText("Longshore did not answer")).toBeVisible();
  await page.reload();
  await button(page, "Create the job").click();

  await page.locator(".months").getByRole("button").first().click();
  await button(page, "Backfill").click();
  await page.getByText("Leave out what has already loaded").click();
  await loseNextReply(page, "jobs/job_once/backfills");
  await button(dialog(page), "Start").click();
  await expect(dialog(page)).toContainText("Longshore did not answer");
  const runs = async () =>
    (await daemon.api.GET("/api/v1/runs", { params: { query: { job: "job_once" } } })).data?.items;
  await expect.poll(runs).toMatchObject([{ state: "succeeded" }]);
  await button(dialog(page), "Start").click();
  await expect(dialog(page)).toBeHidden();
  expect(await runs()).toHaveLength(1);
});

test("accepting a key saves that key alone, beside the others", async ({ page, home, daemon, signIn }) => {
  await signIn("acceptor", "admin");
  const server = await SftpServer.start(join(home, "several_keys"));
  const read = async () => (await daemon.api.GET("/api/v1/data-sources/{name}", named("several_keys"))).data;
  try {
    const known = ["SHA256:one", "SHA256:two"];
    await daemon.addSource({ ...server.source("several_keys"), description: "Before", hostKey: known });
    const hostKey = [...known, await server.restartWithNewHostKey()];

    await page.goto("data-sources/several_keys");
    await field(page, "Description").fill("Unsaved");
    await button(page, "Test connection").click();
    await button(page, "Accept the new key").click();
    await button(dialog(page), "Accept the new key").click();
    await expect(page.getByText("Your other changes are not yet")).toBeVisible();
    expect(await read()).toMatchObject({ description: "Before", hostKey });

    await button(page, "Save").click();
    await expect.poll(read).toMatchObject({ description: "Unsaved", hostKey });
  } finally {
    await server.stop();
  }
});
