import { App } from "antd";

import { api } from "@/api/client";
import type { PasswordChange } from "@/api/schema";
import { useDraft } from "@/forms/draft";
import { FormDialog } from "@/forms/FormDialog";
import { PasswordField } from "@/forms/PasswordField";
import { t } from "@/text/language";
import { words } from "@/text/names";

import { ConfiguredPasswordWarning } from "./ConfiguredPasswordWarning";
import { useUser } from "./user";

export function PasswordDialog({ onClose }: { onClose: () => void }) {
  const { message } = App.useApp();
  const { passwordIsConfigured } = useUser();
  const draft = useDraft<PasswordChange>({ currentPassword: "", password: "" });
  async function save(body: PasswordChange) {
    await api.PUT("/api/v1/me/password", { body });
    void message.success(words.saved);
  }
  return (
    <FormDialog title={t("Change password", "修改密码")} draft={draft} action={save} onClose={onClose}>
      {passwordIsConfigured && <ConfiguredPasswordWarning />}
      <PasswordField
        at="/currentPassword"
        label={t("Current password", "当前密码")}
        required
        autoComplete="current-password"
      />
      <PasswordField
        at="/password"
        label={t("New password", "新密码")}
        hint={t("At least 8 characters. Your other sessions end.", "至少 8 个字符。修改后，其他会话将退出登录。")}
        required
      />
    </FormDialog>
  );
}
