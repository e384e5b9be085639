import { DownloadOutlined } from "@ant-design/icons";
import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Button, Card, type TableColumnsType } from "antd";
import dayjs from "dayjs";
import { pickBy } from "es-toolkit";

import { auditLog } from "@/api/queries";
import type { AuditEntry } from "@/api/schema";
import { DataTable } from "@/parts/DataTable";
import { DayPicker } from "@/parts/DayPicker";
import { Moment } from "@/parts/Moment";
import { Page } from "@/parts/Page";
import { Paged } from "@/parts/Paged";
import { SearchBox } from "@/parts/SearchBox";
import { useSearchParam } from "@/parts/useSearchParam";
import { basePath } from "@/paths";
import { t } from "@/text/language";
import { auditActionNames, words } from "@/text/names";

import { ChangeList } from "./ChangeList";

const objectName = t("Object", "对象");

const columns: TableColumnsType<AuditEntry> = [
  { title: t("Time", "时间"), render: ({ at }: AuditEntry) => <Moment at={at} /> },
  {
    title: t("Who", "操作人"),
    render: ({ user, token, address }: AuditEntry) => (
      <>
        <span className="verbatim">{user ?? "Longshore"}</span>
        <div className="muted small" title={token ?? undefined}>
          {address} {token && t("by token", "通过令牌")}
        </div>
      </>
    ),
  },
  { title: t("Action", "操作"), render: ({ action }: AuditEntry) => auditActionNames[action] },
  { title: objectName, dataIndex: "object", className: "verbatim" },
  { title: t("Changes", "变更"), width: "40%", render: ({ changes }: AuditEntry) => <ChangeList changes={changes} /> },
];

export function AuditPage() {
  const [user, setUser] = useSearchParam("user");
  const [object, setObject] = useSearchParam("object");
  const [from, setFrom] = useSearchParam("from");
  const [to, setTo] = useSearchParam("to");
  // The days are the browser's, as are the times in the table.
  const period = { from: from && dayjs(from).format(), to: to && dayjs(to).endOf("day").toJSON() };
  const filter = pickBy({ user, object, ...period }, Boolean) as Record<string, string>;
  const query = useInfiniteQuery({ ...auditLog(filter), placeholderData: keepPreviousData });
  const download = `${basePath}api/v1/audit?${new URLSearchParams({ ...filter, format: "csv" }).toString()}`;
  const [fromName, toName] = [t("From", "起始日期"), t("To", "截止日期")];
  const actions = (
    <>
      <SearchBox label={words.userName} initial={user} onChange={setUser} />
      <SearchBox label={objectName} initial={object} onChange={setObject} />
      <DayPicker aria-label={fromName} placeholder={fromName} value={from} onChange={setFrom} />
      <DayPicker aria-label={toName} placeholder={toName} value={to} onChange={setTo} />
      <Button icon={<DownloadOutlined aria-hidden />} href={download} download>
        {t("Download as CSV", "下载 CSV")}
      </Button>
    </>
  );
  return (
    <Page title={words.audit} actions={actions}>
      <Card>
        <Paged query={query} emptyText={t("No entry matches these filters.", "没有符合条件的记录。")}>
          {(rows) => <DataTable rows={rows} rowKey="id" columns={columns} />}
        </Paged>
      </Card>
    </Page>
  );
}
