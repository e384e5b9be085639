// The console's controls, found by what a user reads on them.

import { expect, type Locator, type Page } from "@playwright/test";

type Scope = Page | Locator;

export const field = (scope: Scope, label: string) => scope.getByLabel(label, { exact: true });
export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const link = (scope: Scope, name: string) => scope.getByRole("link", { name, exact: true });
export const dialog = (page: Page) => page.getByRole("dialog");
export const runState = (page: Page) => page.getByRole("status", { name: "State" });

/** A field with its label, its hint and its error. */
export const fieldBox = (page: Page, label: string) => page.locator(".ant-form-item", { has: field(page, label) });

export type Press = (control: Locator) => Promise<void>;

/** Playwright sends the press and the release together, with no gap between them. */
const click: Press = (control) => control.click({ delay: 0 });

/** A tap needs `hasTouch`. */
export const presses: Record<string, Press> = { "a click with no gap": click, "a tap": (control) => control.tap() };

/** A press that leaves the focus where it is, as a tap on a button does in Safari. */
export const pressWithoutFocus: Press = (control) => control.dispatchEvent("click");

export async function choose(page: Page, label: string, option: string | RegExp, press = click): Promise<void> {
  const select = field(page, label);
  await press(select);
  await expect(select).toHaveAttribute("aria-expanded", "true");
  const list = page.locator(`[id="${(await select.getAttribute("aria-controls")) ?? ""}"]`);
  await press(list.getByRole("option", { name: option, exact: true }));
  await expect(page.locator(".ant-select", { has: select })).toContainText(option);
}

export async function nextStep(page: Page, number: number): Promise<void> {
  await button(page, "Next").click();
  await expect(page).toHaveURL(new RegExp(`step=${number}`));
}

export async function logIn(page: Page, name: string, password: string): Promise<void> {
  await field(page, "User name").fill(name);
  await field(page, "Password").fill(password);
  await button(page, "Log in").click();
}

export async function runNow(page: Page, dataDate?: string): Promise<void> {
  await button(page, "Run now").click();
  if (dataDate) {
    await field(dialog(page), "Data date").fill(dataDate);
  }
  await button(dialog(page), "Run").click();
}

/** A source's link in the list that a save leads to. Other tests' sources may fill the list's first page. */
export async function listedSource(page: Page, name: string): Promise<Locator> {
  await expect(page).toHaveURL(/\/data-sources$/);
  await page.getByPlaceholder("Search").fill(name);
  await expect(page).toHaveURL(/search=/);
  return link(page, name);
}
