import { join } from "node:path";

import { expect, type Page } from "@playwright/test";
import getPort from "get-port";

import { button, choose, field, listedSource, runNow, runState } from "./support/controls";
import { PASSWORD } from "./support/daemon";
import { test } from "./support/fixtures";
import { FTP_USERNAME, ImplicitFtpsServer } from "./support/ftps";
import { DATABASE, MariaDb } from "./support/mariadb";
import { ACCESS_KEY, BUCKET, startMinio } from "./support/minio";
import { program, Server } from "./support/programs";
import { deliver, HOST, USERNAME } from "./support/sftp";

async function fill(page: Page, texts: Record<string, string>): Promise<void> {
  for (const [label, text] of Object.entries(texts)) {
    await field(page, label).fill(text);
  }
}

async function testAndSave(page: Page, name: string): Promise<void> {
  await button(page, "Test connection").click();
  await expect(page.getByText("The connection works")).toBeVisible();
  await button(page, "Save").click();
  await expect(await listedSource(page, name)).toBeVisible();
}

test("a MySQL source is made, tested and loaded into", async ({ page, home, daemon, sftp, signIn }) => {
  await signIn("mysql_admin", "admin");
  const database = await MariaDb.start(join(home, "mariadb"));
  try {
    await page.goto("new-data-source");
    await choose(page, "Type", /MySQL/);
    const login = { "User name": USERNAME, Password: "not the password" };
    await fill(page, { Name: "my_db", Host: HOST, Port: String(database.port), Database: DATABASE, ...login });
    await button(page, "Test connection").click();
    await expect(page.getByText("The login was refused")).toBeVisible();
    await fill(page, { Password: PASSWORD });
    await testAndSave(page, "my_db");

    sftp.put("/to_mysql/a.csv", "id,city\n1,上海\n2,Oslo\n");
    await daemon.addSource(sftp.source("my_in"));
    await daemon.addJob({
      name: "to_mysql",
      reader: { dataSource: "my_in", path: "/to_mysql", skipHeader: true },
      writer: { dataSource: "my_db", table: "cities", createTable: true },
    });
    await page.goto("jobs/to_mysql");
    await runNow(page);
    await expect(runState(page)).toHaveText("Succeeded");
    expect(database.query("select id, city from cities order by id")).toEqual(["1|上海", "2|Oslo"]);
  } finally {
    await database.stop();
  }
});

test("an implicit FTPS source is trusted by its certificate, and read", async ({ page, home, daemon, signIn }) => {
  await signIn("ftps_admin", "admin");
  const server = await ImplicitFtpsServer.start(join(home, "ftps"));
  try {
    await page.goto("new-data-source");
    await choose(page, "Type", "FTPS");
    await choose(page, "TLS", "Implicit");
    await expect(field(page, "Port")).toHaveAttribute("placeholder", "990");
    const login = { "User name": FTP_USERNAME, Password: PASSWORD };
    await fill(page, { Name: "ftps_in", Host: HOST, Port: String(server.port), "Root folder": ".", ...login });
    await button(page, "Test connection").click();
    await expect(page.getByText("The server's identity is not trusted")).toBeVisible();
    await expect(button(page, "Accept the new key")).toHaveCount(0);
    await page.locator("input[type=file]").first().setInputFiles(server.certificateFile);
    await expect(field(page, "CA certificate")).toHaveValue(/BEGIN CERTIFICATE/);
    await testAndSave(page, "ftps_in");

    deliver(join(server.folder, "a.csv"), "id,city\n1,Oslo\n");
    await daemon.addDatabase("ftps_db");
    await daemon.addJob({
      name: "from_ftps",
      reader: { dataSource: "ftps_in", path: "/a.csv", skipHeader: true },
      writer: { dataSource: "ftps_db", table: "cities", createTable: true },
    });
    await page.goto("jobs/from_ftps");
    await runNow(page);
    await expect(runState(page)).toHaveText("Succeeded");
    expect(daemon.query("ftps_db", "select id, city from cities")).toEqual(["1|Oslo"]);
  } finally {
    await server.stop();
  }
});

test("a bucket behind a proxy is made, tested and written to", async ({ page, home, daemon, sftp, signIn }) => {
  await signIn("s3_admin", "admin");
  const port = String(await getPort({ host: HOST }));
  const proxy = new Server(program("microsocks"), ["-i", HOST, "-p", port, "-u", USERNAME, "-P", PASSWORD], {});
  const { endpoint, server } = await startMinio(join(home, "minio"));
  try {
    await page.goto("new-data-source");
    await choose(page, "Type", /S3/);
    const keys = { "Access key ID": ACCESS_KEY, "Secret access key": PASSWORD };
    await fill(page, { Name: "bucket_out", Endpoint: endpoint, Bucket: BUCKET, ...keys });
    await page.getByText("Connect through a proxy").click();
    await fill(page, { "Proxy host": HOST, "Proxy port": port, "Proxy user": USERNAME, "Proxy password": "no" });
    await button(page, "Test connection").click();
    await expect(page.getByText("The login was refused")).toBeVisible();
    await fill(page, { "Proxy password": PASSWORD });
    await testAndSave(page, "bucket_out");

    sftp.put("/to_bucket/a.csv", "1,上海\n");
    await daemon.addSource(sftp.source("bucket_in"));
    await daemon.addJob({
      name: "to_bucket",
      reader: { dataSource: "bucket_in", path: "/to_bucket" },
      writer: { dataSource: "bucket_out", path: "/a.csv" },
    });
    await page.goto("jobs/to_bucket");
    await runNow(page);
    await expect(runState(page)).toHaveText("Succeeded");

    await page.goto("data-sources/bucket_out");
    await expect(field(page, "Proxy password")).toHaveAttribute("placeholder", /Stored/);
    await fill(page, { "Proxy host": "localhost" });
    for (const label of ["Proxy password", "Secret access key"]) {
      await expect(field(page, label)).toHaveAttribute("placeholder", "Give it again");
    }
  } finally {
    await Promise.all([server.stop(), proxy.stop()]);
  }
});

test("switching a source's type and back keeps its fields", async ({ page, daemon, sftp, signIn }) => {
  await signIn("switcher", "admin");
  await daemon.addSource({ ...sftp.source("switched"), maxConnections: 2 });
  const params = { path: { name: "switched" } };
  const read = async () => (await daemon.api.GET("/api/v1/data-sources/{name}", { params })).data;
  const before = await read();

  await page.goto("data-sources/switched");
  await choose(page, "Type", "PostgreSQL");
  await fill(page, { Host: "db.invalid", Database: "dw", Password: "for the database" });
  await choose(page, "Type", "SQLite");
  await choose(page, "Type", "PostgreSQL");
  await expect(field(page, "Database")).toHaveValue("dw");
  await choose(page, "Type", "SFTP");
  await fill(page, { Description: "Back again" });
  await button(page, "Save").click();
  await expect.poll(read).toEqual({ ...before, description: "Back again" });
});
