# yaml-language-server: $schema=../job.schema.json
#
# A bank that delivers on working days, and a job that follows another. The dates are only examples: import real ones
# with `longshore calendars import`.
calendars:
  - {name: cn, holidays: ["2026-10-01", "2026-10-02", "2026-10-05"], workdays: ["2026-10-10"], through: "2026-12-31"}

dataSources:
  - {name: bank, type: sftp, host: sftp.example.com, username: acme, password: "${BANK_PASSWORD}"}
  - {name: ledger, type: postgres, host: db.example.com, database: ledger, username: etl, password: "${LEDGER_PASSWORD}"}

jobs:
  - name: accounts
    tags: [bank, finance]
    timezone: Asia/Shanghai
    # Monday's run loads Friday.
    dataDateOffset: previousWorkingDay
    schedule: {type: daily, at: "07:00", calendar: cn}
    expect: {by: "09:00", calendar: cn, volumeWithin: 0.5}
    reader: {dataSource: bank, path: "/out/{TX_DATE:yyyyMMdd}/accounts.csv", skipHeader: true}
    writer: {dataSource: ledger, table: accounts, writeMode: upsert, keys: [id]}
    alerts:
      - {on: [finalFailure, noDelivery, warning, recovered], recipients: [admin], channels: [inApp]}

  - name: statements
    tags: [bank, finance]
    timezone: Asia/Shanghai
    # It has no schedule of its own, so each success of `accounts` starts it.
    after: [accounts]
    reader: {dataSource: bank, path: "/out/{TX_DATE:yyyyMMdd}/statements.csv", skipHeader: true}
    writer: {dataSource: ledger, table: statements}
    limits: {dirtyRecords: 100}
    alerts:
      - {on: [finalFailure, dirty], recipients: [admin], channels: [inApp]}
