import { useQuery } from "@tanstack/react-query";
import { Card, type TableColumnsType } from "antd";
import { Link } from "react-router";

import { sources } from "@/api/queries";
import type { SavedDataSource } from "@/api/schema";
import { Blank } from "@/parts/Blank";
import { DataTable } from "@/parts/DataTable";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { Pill } from "@/parts/Pill";
import { matches, SearchBox } from "@/parts/SearchBox";
import { useSearchParam } from "@/parts/useSearchParam";
import { paths } from "@/paths";
import { t } from "@/text/language";
import { sourceTypeNames, words } from "@/text/names";

import { NewSourceButton } from "./NewSourceButton";
import { addressOf } from "./source";

const columns: TableColumnsType<SavedDataSource> = [
  {
    title: words.name,
    render: ({ name, description, lockedUntil }: SavedDataSource) => (
      <>
        <Link to={paths.source(name)}>{name}</Link>{" "}
        {lockedUntil && <Pill tone="bad">{t("Login refused", "登录被拒绝")}</Pill>}
        <div className="muted small verbatim">{description}</div>
      </>
    ),
  },
  { title: words.type, className: "nowrap", render: ({ type }: SavedDataSource) => sourceTypeNames[type] },
  {
    title: t("Address", "地址"),
    render: (source: SavedDataSource) => <span className="mono verbatim">{addressOf(source)}</span>,
  },
];

const emptyText = t(
  "No data source yet. An administrator adds the servers and databases that jobs read and write.",
  "还没有数据源。请由管理员添加任务要读写的服务器和数据库。",
);

export function SourcesPage() {
  const [search, setSearch] = useSearchParam("search");
  const actions = (
    <>
      <SearchBox initial={search} onChange={setSearch} />
      <NewSourceButton />
    </>
  );
  return (
    <Page title={words.sources} actions={actions}>
      <Card>
        <Loaded query={useQuery(sources)}>
          {(all) => {
            const rows = all.filter((source) => matches(search, source.name, source.description, addressOf(source)));
            return all.length > 0 ? (
              <DataTable rows={rows} rowKey="name" columns={columns} pageSize={50} />
            ) : (
              <Blank text={emptyText} />
            );
          }}
        </Loaded>
      </Card>
    </Page>
  );
}
