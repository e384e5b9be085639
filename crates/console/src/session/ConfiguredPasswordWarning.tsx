import { Alert } from "antd";

import { t } from "@/text/language";

const text = t(
  "Longshore's configuration sets this user's password, and replaces any other at its next start. To keep a new one, change or remove admin_password there.",
  "此用户的密码由 Longshore 的配置指定，下次启动时会覆盖在这里修改的密码。如需保留新密码，请修改或删除配置项 admin_password。",
);

export function ConfiguredPasswordWarning() {
  return <Alert type="warning" showIcon title={text} style={{ marginBottom: 16 }} />;
}
