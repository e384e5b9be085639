import { pick } from "es-toolkit";

import { api } from "@/api/client";
import { editableUser } from "@/api/editable";
import type { Role, SavedUser, UserRequest } from "@/api/schema";
import { useSaveEdit } from "@/conflicts/useSaveEdit";
import { ChoiceField } from "@/forms/ChoiceField";
import { useDraft } from "@/forms/draft";
import { FormDialog } from "@/forms/FormDialog";
import { PasswordField } from "@/forms/PasswordField";
import { TextField } from "@/forms/TextField";
import { ConfiguredPasswordWarning } from "@/session/ConfiguredPasswordWarning";
import { t } from "@/text/language";
import { roleNames, words } from "@/text/names";

const powers: Record<Role, string> = {
  viewer: t(
    "Sees jobs and runs, but no records, and changes nothing.",
    "可查看任务和运行，但不能查看数据内容，也不能修改。",
  ),
  operator: t("Makes and runs jobs, and sees previews and dirty records.", "可创建和运行任务，查看预览和脏数据。"),
  admin: t("Does everything, data sources and users included.", "拥有全部权限，包括管理数据源和用户。"),
};

export function UserDialog({ user, onClose }: { user?: SavedUser; onClose: () => void }) {
  const initial: UserRequest = user ? pick(user, ["name", "email", "role"]) : { name: "", role: "operator" };
  const draft = useDraft(initial, { isNew: !user });
  const saveEdit = useSaveEdit(draft);
  const save = (body: UserRequest) =>
    user ? saveEdit(editableUser(user.name), body) : api.POST("/api/v1/users", { body });
  const passwordHint = user
    ? t("Leave it empty to keep the present one.", "留空则不修改。")
    : t(
        "At least 8 characters. Without one, the user can't log in here.",
        "至少 8 个字符。不设密码的用户无法登录控制台。",
      );
  return (
    <FormDialog title={user?.name ?? t("New user", "新建用户")} draft={draft} action={save} onClose={onClose}>
      {!user && <TextField at="/name" label={words.userName} required />}
      <TextField at="/email" label={t("Email", "邮箱")} hint={t("For alerts.", "用于接收告警。")} />
      <ChoiceField at="/role" label={t("Role", "角色")} choices={roleNames} hint={powers[draft.value.role]} />
      <PasswordField at="/password" label={words.password} hint={passwordHint} />
      {user?.passwordIsConfigured && draft.value.password && <ConfiguredPasswordWarning />}
    </FormDialog>
  );
}
