//! The other side of the demo: an FTP server, and the files that a partner would drop on it.

use std::fs;
use std::io::Write;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use chrono::{Datelike, NaiveDate, NaiveDateTime};
use flate2::Compression;
use flate2::write::GzEncoder;
use libunftp::ServerBuilder;
use rand::random_range;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use unftp_sbe_fs::Filesystem;

const FILE_AGE: Duration = Duration::from_secs(3600);
const REGIONS: [(&str, [&str; 3]); 2] = [("north", ["北京", "天津", "青岛"]), ("south", ["广州", "深圳", "厦门"])];
const PRODUCTS: [&str; 5] = ["龙井茶", "保温杯", "折叠伞", "笔记本", "台灯"];

#[derive(Clone)]
pub struct Partner {
    pub folder: PathBuf,
}

impl Partner {
    /// Serves the folder on loopback until the process ends, and gives the port.
    pub async fn serve_ftp(&self) -> Result<u16> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, folder) = (listener.local_addr()?.port(), self.folder.clone());
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                let folder = folder.clone();
                let storage = move || Filesystem::new(&folder).expect("the demo's folder can be opened");
                if let Ok(server) = ServerBuilder::new(Box::new(storage)).build() {
                    tokio::spawn(server.service(connection));
                }
            }
        });
        Ok(port)
    }

    pub fn drop_orders(&self, day: NaiveDate) -> Result<()> {
        let mut id = i64::from(day.num_days_from_ce()) * 10_000;
        for (region, cities) in REGIONS {
            let mut text = "订单号,城市,商品,金额,下单时间\r\n".to_owned();
            for _ in 0..random_range(1500..3000) {
                let (city, product, amount) = (any_of(&cities), any_of(&PRODUCTS), amount());
                let time = format!("{:02}:{:02}:00", random_range(8..23), random_range(0..60));
                id += 1;
                text += &format!("{id},{city},{product},{amount},{day} {time}\r\n");
            }
            let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
            packed.write_all(&encoding_rs::GBK.encode(&text).0)?;
            self.put(format!("orders/{day}/{region}.csv.gz"), packed.finish()?)?;
        }
        self.put(format!("orders/{day}/_SUCCESS"), "")
    }

    pub fn drop_payments(&self, day: NaiveDate, has_dirty_records: bool) -> Result<()> {
        let day = day.format("%Y%m%d");
        let payment = |number| format!("P{day}-{number:04}|@|{}|@|{day}", amount());
        let mut lines: Vec<_> = (1..random_range(400..800)).map(payment).collect();
        if has_dirty_records {
            lines[16] = format!("P{day}-0017|@|N/A|@|{day}");
            lines[203] = format!("P{day}-0204|@|88.00|@|20260230");
            lines[310] = format!("P{day}-0311|@|15.50");
        }
        self.put(format!("bank/PAY_{day}.txt"), format!("{}\nTOTAL {}\n", lines.join("\n"), lines.len()))
    }

    /// The first of those dirty records, as the bank would correct it.
    pub fn corrected_payment(day: NaiveDate) -> Value {
        let day = day.format("%Y%m%d");
        json!({"file": format!("/bank/PAY_{day}.txt"), "line": 17, "raw": format!("P{day}-0017|@|120.00|@|{day}")})
    }

    pub fn drop_invoices(&self, day: NaiveDate) -> Result<()> {
        let invoice = |number| format!("{}-{number:03},{}\n", day.format("%Y%m%d"), amount());
        let invoices: String = (1..random_range(40..80)).map(invoice).collect();
        self.put(format!("invoices/{day}.csv"), format!("number,total\n{invoices}"))
    }

    /// Gives the path of the marker, which is left for the user to make.
    pub fn drop_stock(&self, day: NaiveDate) -> Result<PathBuf> {
        let mut text = "city,product,quantity\n".to_owned();
        for city in REGIONS.iter().flat_map(|(_, cities)| cities) {
            text.extend(PRODUCTS.map(|product| format!("{city},{product},{}\n", random_range(0..500))));
        }
        self.put(format!("stock/{day}/stock.csv"), text)?;
        Ok(self.folder.join(format!("stock/{day}/_SUCCESS")))
    }

    pub fn drop_readings(&self, now: NaiveDateTime) -> Result<()> {
        let time = now.format("%Y-%m-%d %H:%M:%S");
        let mut text = "sensor,measured_at,celsius\n".to_owned();
        text.extend((1..=12).map(|sensor| format!("cold-room-{sensor},{time},{:.1}\n", random_range(2.0..6.0))));
        self.put(format!("readings/{}.csv", now.format("%Y%m%d-%H%M%S")), text)
    }

    /// As a careful sender does it: under a name that readers pass over, until the file is whole.
    fn put(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.folder.join(name);
        let unfinished = path.with_extension("part");
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        fs::write(&unfinished, content)?;
        // Runs wait for a fresh file to hold still, which would slow the demo's start.
        fs::File::options().write(true).open(&unfinished)?.set_modified(SystemTime::now() - FILE_AGE)?;
        Ok(fs::rename(unfinished, path)?)
    }
}

fn any_of<'a>(choices: &[&'a str]) -> &'a str {
    choices[random_range(0..choices.len())]
}

fn amount() -> String {
    format!("{}.{:02}", random_range(5..900), random_range(0..100))
}
