import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { expect, type Page } from "@playwright/test";

import { button, choose, field, fieldBox } from "./support/controls";
import { test } from "./support/fixtures";
import { run } from "./support/programs";

async function upload(page: Page, label: string, text: string) {
  const file = { name: "key.asc", mimeType: "text/plain", buffer: Buffer.from(text) };
  await fieldBox(page, label).locator("input[type=file]").setInputFiles(file);
  await expect(field(page, label)).toHaveValue(text);
}

async function save(page: Page) {
  await button(page, "Save").click();
  await expect(button(page, "Run now")).toBeVisible();
}

test("uploaded keys open a bank's file and seal a fixed-width answer", async ({
  page,
  home,
  daemon,
  sftp,
  signIn,
  addFeed,
}) => {
  const keyring = join(home, "gnupg");
  mkdirSync(keyring, { mode: 0o700 });
  const options = ["--homedir", keyring, "--batch", "--quiet", "--no-auto-key-locate", "--disable-dirmngr"];
  const gpg = (...args: string[]) => run("gpg", [...options, "--pinentry-mode=loopback", "--passphrase=", ...args]);
  try {
    for (const name of ["ours", "bank"]) {
      gpg("--quick-generate-key", `${name}@example.com`, "future-default", "default", "never");
    }
    sftp.put("/plain.csv", "id,city\n1,Oslo\n2,Bergen\n");
    sftp.put(
      "/sealed/a.csv.asc",
      gpg("-a", "-o", "-", "-e", "-r", "ours@", "-s", "-u", "bank@", sftp.path("/plain.csv")),
    );
    await signIn("sealer", "operator");
    await addFeed("sealed", { writer: { dataSource: "sealed_in", path: "/answer.txt", fieldDelimiter: "|" } });

    await page.goto("jobs/sealed/edit?step=2");
    await expect(page.getByText("is a PGP message")).toBeVisible();
    await page.getByLabel("The files are encrypted or signed with PGP").check();
    await expect(page.getByRole("alert")).toContainText(
      "“Our private key, to decrypt with”, a “Passphrase, to decrypt",
    );
    await upload(page, "Our private key, to decrypt with", gpg("-a", "--export-secret-keys", "ours@"));
    await upload(page, "The sender's public key", gpg("-a", "--export", "bank@"));
    await expect(page.getByRole("cell", { name: "Bergen" }).first()).toBeVisible();

    await field(page, "Output file").fill("/answer.txt.pgp");
    await choose(page, "Output format", "Fixed width");
    await field(page, "Column widths").fill("4, 8");
    await page.getByText("Header and trailer lines").click();
    await field(page, "Last line").fill("T{count:3}");
    await page.getByLabel("Encrypt the file with PGP").check();
    await upload(page, "The recipients' public keys", gpg("-a", "--export", "bank@"));
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain("PRIVATE KEY");
    await save(page);

    // The stored key serves the next edit's preview, and outlives its save.
    await page.goto("jobs/sealed/edit?step=2");
    await expect(field(page, "Our private key, to decrypt with")).toHaveAttribute("placeholder", /Stored/);
    await expect(page.getByRole("cell", { name: "Bergen" }).first()).toBeVisible();
    await page.getByText("Header and trailer lines").click();
    await field(page, "First line").fill("H");
    await save(page);
    expect(JSON.stringify(await daemon.job("sealed"))).not.toContain("PRIVATE KEY");
    await daemon.runUntil("succeeded", "sealed");
    expect(gpg("-d", sftp.path("/answer.txt.pgp"))).toBe("H\n0001Oslo    \n0002Bergen  \nT002\n");
  } finally {
    run("gpgconf", ["--homedir", keyring, "--kill", "gpg-agent"]);
  }
});

test("an output's name chooses its format and its fields", async ({ page, daemon, sftp, signIn, addFeed }) => {
  await signIn("formatter", "operator");
  sftp.put("/by_name/a.csv", "amount\n2.50\n");
  await addFeed("by_name", {
    reader: { column: [{ name: "amount", type: "decimal" }] },
    writer: { dataSource: "by_name_in", path: "/by_name.csv" },
  });
  await page.goto("jobs/by_name/edit?step=2");
  await field(page, "Output file").fill("/by_name.xlsx");
  await expect(field(page, "Name of the sheet")).toBeVisible();
  await field(page, "Output file").fill("/by_name.orc");
  await button(page, "Save").click();
  await expect(fieldBox(page, "Output file")).toContainText("can't write");
  await field(page, "Output file").fill("/by_name.parquet");
  await expect(page.getByLabel("Write a header")).toBeHidden();
  await field(page, "Parquet type of amount").fill("decimal(9,2)");
  await save(page);
  await daemon.runUntil("succeeded", "by_name");
  expect(readFileSync(sftp.path("/by_name.parquet")).subarray(0, 4).toString()).toBe("PAR1");
});
