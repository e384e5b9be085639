import { expect, test } from "@playwright/test";

import { datesIn, withDataDate } from "@/wizard/file/datedPath";

test("every date in a path follows the data date, however it is spelled", () => {
  const templates = {
    "/in/2026-03-14/a.csv": "/in/{TX_DATE}/a.csv",
    "/in/2026/03/14/a_20260314.csv": "/in/{TX_DATE:yyyy/MM/dd}/a_{TX_DATE:yyyyMMdd}.csv",
    "/202603/a_20260314.csv": "/{TX_DATE:yyyyMM}/a_{TX_DATE:yyyyMMdd}.csv",
    "/2026/03/a_2026_03_14.csv": "/{TX_DATE:yyyy/MM}/a_{TX_DATE:yyyy_MM_dd}.csv",
    "/2026/a_20260314_0314.csv": "/{TX_DATE:yyyy}/a_{TX_DATE:yyyyMMdd}_{TX_DATE:MMdd}.csv",
    "/2026/03/a_14-03-2026.csv": "/{TX_DATE:yyyy/MM}/a_{TX_DATE:dd-MM-yyyy}.csv",
    "/2026年3月/对账2026年3月14日.csv": "/{TX_DATE:yyyy年M月}/对账{TX_DATE:yyyy年M月d日}.csv",
    "/year=2026/month=03/day=14/a.csv": "/{TX_DATE:'year='yyyy/'month='MM/'day='dd}/a.csv",
    "/in/a_20260314023000.csv": "/in/a_{TX_DATE:yyyyMMdd}*.csv",
    "/in/a_20260314_20260315_023000.csv": "/in/a_{TX_DATE:yyyyMMdd}_{TX_DATE+1d:yyyyMMdd}*.csv",
    "/20260315/a_20260314.csv": "/{TX_DATE+1d:yyyyMMdd}/a_{TX_DATE:yyyyMMdd}.csv",
    "/20269999/2026.03.14_since_20250101.csv": "/20269999/{TX_DATE:yyyy.MM.dd}_since_20250101.csv",
    "/202603/a_2026-01-01_2026-03-14.csv": "/{TX_DATE:yyyyMM}/a_2026-01-01_{TX_DATE}.csv",
  };
  for (const [path, template] of Object.entries(templates)) {
    const dates = datesIn(path);
    expect([dates[0], withDataDate(path, "2026-03-14", dates)]).toEqual(["2026-03-14", template]);
  }
});

test("a month counts as a date, and other numbers don't", () => {
  expect(datesIn("/in/a_202603.csv")).toEqual(["2026-03-01"]);
  const undated = ["/in/a.csv", "/in/20260230.csv", "/in/120260314.csv", "/{TX_DATE:yyyyMMdd}/2026.csv"];
  expect(undated.flatMap(datesIn)).toEqual([]);
});
