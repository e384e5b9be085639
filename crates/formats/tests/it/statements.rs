//! Payment services' statements, with made-up records: the manual's recipes and a guess both read them right.

use longshore_formats::{End, guess};
use serde_json::{Value as Json, json};

use crate::harness::*;

const ALIPAY: &str = "#支付宝业务明细查询\r\n#账号：[20880000000000000156]\r\n\
    #起始日期：[2026年03月01日 00:00:00]   终止日期：[2026年03月02日 00:00:00]\r\n\
    #-----------------------------------------业务明细列表----------------------------------------\r\n\
    支付宝交易号,商户订单号,业务类型,商品名称,创建时间,订单金额（元）,备注\r\n\
    2026030122001400001000000001\t,0042\t,交易\t,绿茶,2026-03-01 10:00:00,6.00,\r\n\
    2026030122001400001000000002\t,0043\t,退款\t,红茶,2026-03-01 11:00:00,-2.50,\r\n\
    #-----------------------------------------业务明细列表结束------------------------------------\r\n\
    #交易合计：1笔，商家实收共6.00元，商家优惠共0.00元\r\n#退款合计：1笔，商家实收退款共-2.50元，商家优惠退款共0.00元\r\n\
    #导出时间：[2026年03月02日 08:00:00]\r\n";

const WECHAT_MERCHANT: &str = "\u{feff}交易时间,商户号,微信订单号,商品名称,设备号,应结订单金额\r\n\
    `2026-03-01 10:00:00,`0019000001,`4200000000000000000000000001,`绿茶,`,`6.00\r\n\
    `2026-03-01 11:00:00,`0019000001,`4200000000000000000000000002,`红茶,`,`2.50\r\n\
    总交易单数,应结订单总金额\r\n`2,`8.50\r\n";

const WECHAT_PERSONAL: &str = "\u{feff}微信支付账单明细,,,,\n微信昵称：[小茶],,,,\n导出类型：[全部],,,,\n,,,,\n共2笔记录,,,,\n\
    收入：0笔 0.00元,,,,\n支出：2笔 1240.50元,,,,\n注：,,,,\n1. 充值，提现另计,,,,\n2. 仅供对账，不作凭证,,,,\n,,,,\n\
    ----------------------微信支付账单明细列表--------------------,,,,\n交易时间,交易对方,收/支,金额(元),交易单号,备注\n\
    2026-03-01 10:00:00,茶馆,支出,¥6.00,\"0042\t\",\"/\"\n2026-03-01 11:00:00,茶园,支出,\"¥1,234.50\",\"0043\t\",\"/\"\n";

#[track_caller]
fn guessed_rows(file: &[u8]) -> Vec<Vec<String>> {
    let guess = guess(file, End::InHead).unwrap();
    assert!(guess.notes.iter().all(|note| note.key == "encoding"), "{:?}", guess.notes);
    let outcome = read_once(&format_of(json!(guess.reader)), &[file], 4096, 4096).unwrap();
    assert_eq!(outcome.dirty, []);
    outcome.rows
}

#[test]
fn alipay() {
    let rows = guessed_rows(&gbk(ALIPAY));
    assert_eq!(rows[1], ["2026030122001400001000000002", "0043", "退款", "红茶", "2026-03-01 11:00:00", "-2.50", ""]);
    assert_eq!(rows.len(), 2);
    let column =
        json!([{"name": "id", "header": "商户订单号"}, {"name": "sum", "header": "订单金额（元）", "type": "decimal"}]);
    let recipe = json!({"encoding": "gbk", "footerPattern": "^#-+业务明细列表结束", "column": column});
    assert_rows(recipe, gbk(ALIPAY), &[["0042", "6.00"], ["0043", "-2.50"]]);
}

#[test]
fn wechat_pay_for_merchants() {
    let rows = guessed_rows(WECHAT_MERCHANT.as_bytes());
    assert_eq!(rows[1], ["2026-03-01 11:00:00", "0019000001", "4200000000000000000000000002", "红茶", "", "2.50"]);
    assert_eq!(rows.len(), 2);
}

#[test]
fn wechat_pay_for_people() {
    let rows = guessed_rows(WECHAT_PERSONAL.as_bytes());
    assert_eq!(rows[1], ["2026-03-01 11:00:00", "茶园", "支出", "1234.50", "0043", "/"]);
    assert_eq!(rows.len(), 2);
}

#[test]
fn a_guessed_footer_fits_other_days() {
    let reader: Json = json!(guess(WECHAT_MERCHANT.as_bytes(), End::InHead).unwrap().reader);
    assert_eq!(read(reader.clone(), WECHAT_MERCHANT.replace("`2,`8.50", "`20,`-1.00")).rows.len(), 2);
    assert_bad(reader, WECHAT_MERCHANT.split("总交易").next().unwrap(), &["footerPattern"]);
}
