import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "e2e",
  // A worker's tests share one daemon. Each makes its own sources, jobs and users, so their order doesn't matter.
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  // Every wait is for an event, so these bounds matter only to a test that fails.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: {
    locale: "en-US",
    timezoneId: "Asia/Shanghai",
    viewport: { width: 1360, height: 900 },
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
