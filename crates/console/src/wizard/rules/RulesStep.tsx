import { Card } from "antd";

import { t } from "@/text/language";
import { words } from "@/text/names";

import { DateOffer } from "../file/DateOffer";
import { AlertRules } from "./AlertRules";
import { ExpectFields } from "./ExpectFields";
import { LimitFields } from "./LimitFields";
import { NextTimes } from "./NextTimes";
import { ScheduleFields } from "./ScheduleFields";

export function RulesStep() {
  return (
    <>
      <Card title={words.schedule}>
        <div className="form-problems">
          <DateOffer onlyWarns />
        </div>
        <div className="side-by-side" style={{ columnGap: 40 }}>
          <ScheduleFields />
          <NextTimes />
        </div>
      </Card>
      <Card title={t("Expected deliveries", "送达监控")}>
        <ExpectFields />
      </Card>
      <Card title={t("Alerts", "告警")}>
        <AlertRules />
      </Card>
      <Card title={t("Speed and tolerance", "速度与容错")}>
        <LimitFields />
      </Card>
    </>
  );
}
