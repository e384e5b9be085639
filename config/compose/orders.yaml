# The job of docker-compose.yml. The SFTP server shows the folder `drop` beside this file.
# Mail goes out once the user `admin` has an address: set one in the console.
calendars:
  - {name: office, holidays: ["2026-12-25", "2027-01-01"]}

dataSources:
  - {name: partner, type: sftp, host: sftp, username: partner, password: "${SFTP_PASSWORD}", rootPath: /drop}
  - name: warehouse
    type: postgres
    host: postgres
    database: warehouse
    username: longshore
    password: ${POSTGRES_PASSWORD}

jobs:
  - name: orders
    tags: [trial]
    reader:
      dataSource: partner
      path: /orders/{TX_DATE}/*.csv
      successMarker: {path: "/orders/{TX_DATE}/_SUCCESS"}
      column:
        - {name: id, type: long}
        - {name: customer}
        - {name: amount, type: decimal}
    writer: {dataSource: warehouse, table: orders, createTable: true, writeMode: upsert, keys: [id]}
    expect: {by: "09:00", calendar: office, volumeWithin: 0.5}
    alerts:
      - {on: [success, finalFailure, noDelivery], recipients: [admin], channels: [email, inApp]}
