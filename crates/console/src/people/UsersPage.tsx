import { PlusOutlined } from "@ant-design/icons";
import { useQuery } from "@tanstack/react-query";
import { Button, Card, Flex, type TableColumnsType } from "antd";
import { useState } from "react";

import { api } from "@/api/client";
import { users } from "@/api/queries";
import type { SavedUser } from "@/api/schema";
import { ActionButton } from "@/parts/ActionButton";
import { DataTable } from "@/parts/DataTable";
import { Loaded } from "@/parts/Loaded";
import { Page } from "@/parts/Page";
import { NOTHING } from "@/text/format";
import { t } from "@/text/language";
import { roleNames, words } from "@/text/names";

import { UserDialog } from "./UserDialog";

export function UsersPage() {
  const [editing, setEditing] = useState<{ user?: SavedUser }>();
  const actionsOf = (user: SavedUser) => (
    <Flex justify="flex-end" gap={4}>
      <Button type="link" size="small" onClick={() => setEditing({ user })}>
        {words.edit}
      </Button>
      <ActionButton
        type="link"
        size="small"
        danger
        confirm={{
          title: t(`Delete ${user.name}?`, `删除 ${user.name}？`),
          content: t("Their sessions and tokens stop working.", "该用户的会话和令牌将立即失效。"),
        }}
        action={() => api.DELETE("/api/v1/users/{name}", { params: { path: { name: user.name } } })}
      >
        {words.delete}
      </ActionButton>
    </Flex>
  );
  const columns: TableColumnsType<SavedUser> = [
    { title: words.userName, dataIndex: "name" },
    { title: t("Email", "邮箱"), render: (user: SavedUser) => user.email ?? NOTHING },
    { title: t("Role", "角色"), render: (user: SavedUser) => roleNames[user.role] },
    { render: actionsOf },
  ];
  const add = (
    <Button type="primary" icon={<PlusOutlined aria-hidden />} onClick={() => setEditing({})}>
      {t("New user", "新建用户")}
    </Button>
  );
  return (
    <Page title={t("Users", "用户")} actions={add}>
      <Card>
        <Loaded query={useQuery(users)}>
          {(rows) => <DataTable rows={rows} rowKey="name" columns={columns} pageSize={50} />}
        </Loaded>
      </Card>
      {editing && <UserDialog user={editing.user} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
