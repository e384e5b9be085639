import { PlusOutlined } from "@ant-design/icons";
import { useQuery } from "@tanstack/react-query";
import { Alert, Button, Card, type TableColumnsType, Typography } from "antd";
import { useState } from "react";

import { api } from "@/api/client";
import { tokens } from "@/api/queries";
import type { Token } from "@/api/schema";
import { ActionButton } from "@/parts/ActionButton";
import { Blank } from "@/parts/Blank";
import { DataTable } from "@/parts/DataTable";
import { Loaded } from "@/parts/Loaded";
import { Moment } from "@/parts/Moment";
import { Page } from "@/parts/Page";
import { t } from "@/text/language";

import { TokenDialog } from "./TokenDialog";

const questionAbout = ({ name, user }: Token) => ({
  title: t(`Revoke ${user}'s token${name && ` “${name}”`}?`, `吊销 ${user} 的令牌${name && `“${name}”`}？`),
  content: t("Whatever uses it stops working at once.", "使用它的程序将立即无法访问。"),
});

const columns: TableColumnsType<Token> = [
  { title: t("Purpose", "用途"), dataIndex: "name", className: "verbatim" },
  { title: t("Acts as", "所属用户"), dataIndex: "user" },
  { title: t("Created", "创建时间"), render: (token: Token) => <Moment at={token.createdAt} /> },
  {
    title: t("Expires", "过期时间"),
    render: ({ expiresAt }: Token) => (expiresAt ? <Moment at={expiresAt} /> : t("Never", "永不过期")),
  },
  {
    align: "right",
    render: (token: Token) => (
      <ActionButton
        type="link"
        size="small"
        danger
        confirm={questionAbout(token)}
        action={() => api.DELETE("/api/v1/tokens/{id}", { params: { path: { id: token.id } } })}
      >
        {t("Revoke", "吊销")}
      </ActionButton>
    ),
  },
];

export function TokensPage() {
  const [isAdding, setAdding] = useState(false);
  const [secret, setSecret] = useState<string>();
  const add = (
    <Button type="primary" icon={<PlusOutlined aria-hidden />} onClick={() => setAdding(true)}>
      {t("New token", "新建令牌")}
    </Button>
  );
  const subtitle = t("For scripts and the command line.", "供脚本和命令行访问 API。");
  return (
    <Page title={t("API tokens", "API 令牌")} subtitle={subtitle} actions={add}>
      {secret && (
        <Alert
          type="success"
          showIcon
          title={t("Copy the token now. It won't be shown again.", "请立即复制令牌，之后将无法再次查看。")}
          description={
            <Typography.Text code copyable>
              {secret}
            </Typography.Text>
          }
        />
      )}
      <Card>
        <Loaded query={useQuery(tokens)}>
          {(rows) =>
            rows.length > 0 ? (
              <DataTable rows={rows} rowKey="id" columns={columns} pageSize={50} />
            ) : (
              <Blank text={t("No token yet.", "还没有令牌。")} />
            )
          }
        </Loaded>
      </Card>
      {isAdding && <TokenDialog onCreated={setSecret} onClose={() => setAdding(false)} />}
    </Page>
  );
}
