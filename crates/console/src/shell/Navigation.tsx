import {
  AuditOutlined,
  BellOutlined,
  CalendarOutlined,
  DashboardOutlined,
  DatabaseOutlined,
  FileSearchOutlined,
  HistoryOutlined,
  KeyOutlined,
  SwapOutlined,
  TeamOutlined,
} from "@ant-design/icons";
import { useQuery } from "@tanstack/react-query";
import { Badge, Menu } from "antd";
import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";

import { unreadCount } from "@/api/queries";
import { paths } from "@/paths";
import { useHasRole } from "@/session/user";
import { t } from "@/text/language";
import { words } from "@/text/names";

const sectionOfNewThing: Partial<Record<string, string>> = {
  [paths.newJob]: paths.jobs,
  [paths.newCalendar]: paths.calendars,
  [paths.newSource]: paths.sources,
};

function entry(path: string, icon: ReactNode, name: string, extra?: ReactNode) {
  const label = (
    <Link to={path}>
      {name} {extra}
    </Link>
  );
  return { key: path, icon, label, title: name };
}

export function Navigation() {
  const { pathname } = useLocation();
  const unread = useQuery(unreadCount).data?.unread;
  const isAdmin = useHasRole("admin");
  const section = sectionOfNewThing[pathname] ?? `/${pathname.split("/")[1] ?? ""}`;

  const forEveryone = [
    entry(paths.overview, <DashboardOutlined aria-hidden />, t("Overview", "概览")),
    entry(paths.jobs, <SwapOutlined aria-hidden />, words.jobs),
    entry(paths.runs, <HistoryOutlined aria-hidden />, words.runs),
    entry(paths.files, <FileSearchOutlined aria-hidden />, t("Files", "文件")),
    entry(paths.sources, <DatabaseOutlined aria-hidden />, words.sources),
    entry(paths.calendars, <CalendarOutlined aria-hidden />, words.calendars),
    entry(paths.inbox, <BellOutlined aria-hidden />, t("Inbox", "收件箱"), <Badge count={unread} offset={[6, -2]} />),
  ];
  const forAdmins = [
    { type: "divider" as const, style: { margin: "8px 20px" } },
    entry(paths.users, <TeamOutlined aria-hidden />, t("Users", "用户")),
    entry(paths.tokens, <KeyOutlined aria-hidden />, t("API tokens", "API 令牌")),
    entry(paths.audit, <AuditOutlined aria-hidden />, words.audit),
  ];
  return (
    <nav>
      <Menu mode="inline" selectedKeys={[section]} items={[...forEveryone, ...(isAdmin ? forAdmins : [])]} />
    </nav>
  );
}
