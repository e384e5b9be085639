# The demo's feeds. Edit this file, then try `longshore preview` or `longshore apply` on it.
dataSources:
  - name: partner
    description: The FTP server inside the demo
    type: ftp
    host: 127.0.0.1
    port: FTP_PORT
  - name: warehouse
    type: sqlite
    path: WAREHOUSE_FILE

jobs:
  - name: orders
    description: Gzipped GBK files, one for each region, with a success marker
    reader:
      dataSource: partner
      path: /orders/{TX_DATE}/*.csv.gz
      encoding: gbk
      successMarker: {path: "/orders/{TX_DATE}/_SUCCESS"}
      column:
        - {name: id, header: 订单号, type: long}
        - {name: city, header: 城市}
        - {name: product, header: 商品}
        - {name: amount, header: 金额, type: decimal}
        - {name: ordered_at, header: 下单时间, type: date}
        - {name: dt, type: date, format: yyyy-MM-dd, value: "{TX_DATE}"}
    writer:
      dataSource: warehouse
      table: orders
      createTable: true
      preSql: ["delete from orders where dt = '{TX_DATE}'"]
    schedule: {type: daily, at: "02:30"}
    alerts:
      - {on: [finalFailure], recipients: [admin], channels: [inApp]}

  - name: payments
    description: A bank's statement, with |@| between fields, a record count at the end and a few dirty records
    tags: [finance]
    reader:
      dataSource: partner
      path: /bank/PAY_{TX_DATE:yyyyMMdd}.txt
      fileFormat: text
      fieldDelimiter: "|@|"
      skipFooter: 1
      reconcile:
        recordCount: {from: footer, pattern: 'TOTAL (\d+)'}
      column:
        - {name: reference, index: 0}
        - {name: amount, index: 1, type: decimal}
        - {name: value_date, index: 2, type: date, format: yyyyMMdd}
    writer:
      dataSource: warehouse
      table: payments
      createTable: true
      writeMode: upsert
      keys: [reference]
    limits: {dirtyRecords: 10}
    schedule: {type: daily, at: "06:00"}
    alerts:
      - {on: [dirty, finalFailure], recipients: [admin], channels: [inApp]}

  - name: stock
    description: A snapshot that replaces the table, once its marker has come
    reader:
      dataSource: partner
      path: /stock/{TX_DATE}/stock.csv
      successMarker: {path: "/stock/{TX_DATE}/_SUCCESS", interval: 5s, retries: 1440}
      column:
        - {name: city}
        - {name: product}
        - {name: quantity, type: int}
    writer: {dataSource: warehouse, table: stock, createTable: true, writeMode: overwrite}
    schedule: {type: daily, at: "07:00"}
    alerts:
      - {on: [success, finalFailure], recipients: [admin], channels: [inApp]}

  - name: readings
    description: A new file every minute, each loaded once
    dataDateOffset: 0
    reader:
      dataSource: partner
      path: /readings
      onlyNew: true
      column:
        - {name: sensor}
        - {name: measured_at, type: date}
        - {name: celsius, type: double}
    writer: {dataSource: warehouse, table: readings, createTable: true}
    schedule: {type: minutely, every: 1}

  - name: invoices
    description: Starts for a date once that date's orders and payments have loaded
    tags: [finance]
    after: [orders, payments]
    reader:
      dataSource: partner
      path: /invoices/{TX_DATE}.csv
      column:
        - {name: number}
        - {name: total, type: decimal}
    writer: {dataSource: warehouse, table: invoices, createTable: true}

  - name: parcels
    description: A carrier that has gone silent. Its runs succeed, so only `expect` notices
    dataDateOffset: 0
    reader: {dataSource: partner, path: /parcels/*.csv, onlyNew: true, onNoFiles: succeed}
    writer: {dataSource: warehouse, table: parcels, createTable: true}
    schedule: {type: minutely, every: 1}
    # So short that the demo shows a miss at once. A real feed would say `4h`, or `{by: "09:00"}`.
    expect: {every: 1s}
    alerts:
      - {on: [noDelivery, recovered], recipients: [admin], channels: [inApp]}
