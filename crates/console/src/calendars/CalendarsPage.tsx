import { PlusOutlined } from "@ant-design/icons";
import { useQuery } from "@tanstack/react-query";
import { Card, Flex, type TableColumnsType } from "antd";
import dayjs from "dayjs";
import { Link } from "react-router";

import { calendars } from "@/api/queries";
import type { Calendar } from "@/api/schema";
import { Blank } from "@/parts/Blank";
import { DataTable } from "@/parts/DataTable";
import { LinkButton } from "@/parts/LinkButton";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { Pill } from "@/parts/Pill";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { formatList, NOTHING } from "@/text/format";
import { t } from "@/text/language";
import { weekdayNames, words } from "@/text/names";

import { USUAL_WEEKEND } from "./workingDays";

const NOTICE_DAYS = 30;

function Through({ date }: { date: string }) {
  const daysLeft = dayjs(date).diff(dayjs().startOf("day"), "day");
  return (
    <Flex gap={8} align="center">
      {date}
      {daysLeft < 0 && <Pill tone="bad">{t("Ended", "已到期")}</Pill>}
      {daysLeft >= 0 && daysLeft <= NOTICE_DAYS && <Pill tone="flawed">{t("Ends soon", "即将到期")}</Pill>}
    </Flex>
  );
}

const columns: TableColumnsType<Calendar> = [
  {
    title: words.name,
    render: ({ name, description }: Calendar) => (
      <>
        <Link to={paths.calendar(name)}>{name}</Link>
        <div className="muted small verbatim">{description}</div>
      </>
    ),
  },
  {
    title: t("Weekend", "周末"),
    render: ({ weekend = USUAL_WEEKEND }: Calendar) => formatList(weekend.map((day) => weekdayNames[day])),
  },
  { title: t("Holidays", "节假日"), align: "right", render: ({ holidays = [] }: Calendar) => holidays.length },
  {
    title: t("Worked weekend days", "调休上班"),
    align: "right",
    render: ({ workdays = [] }: Calendar) => workdays.length,
  },
  {
    title: t("Complete through", "有效期至"),
    render: ({ through }: Calendar) => (through ? <Through date={through} /> : NOTHING),
  },
];

const emptyText = t(
  "No calendar yet. Mark the holidays here, or read a published list with: longshore calendars import",
  "还没有日历。可在此标记节假日，或用 longshore calendars import 导入已发布的节假日安排。",
);

export function CalendarsPage() {
  const add = useHasRole("operator") && (
    <LinkButton type="primary" icon={<PlusOutlined aria-hidden />} to={paths.newCalendar}>
      {words.newCalendar}
    </LinkButton>
  );
  const subtitle = t(
    "The days on which jobs run and deliveries are due.",
    "决定任务在哪些日期运行、文件在哪些日期应送达。",
  );
  return (
    <Page title={words.calendars} subtitle={subtitle} actions={add}>
      <Card>
        <Loaded query={useQuery(calendars)}>
          {(rows) =>
            rows.length > 0 ? (
              <DataTable rows={rows} rowKey="name" columns={columns} pageSize={50} />
            ) : (
              <Blank text={emptyText} />
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
