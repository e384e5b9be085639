import { useQueryClient } from "@tanstack/react-query";
import { Button, Card } from "antd";

import { api, bodyOf, chooseLanguage, problemOf, refusal } from "@/api/client";
import { session } from "@/api/queries";
import type { Login } from "@/api/schema";
import { useDraft, useSubmit } from "@/forms/draft";
import { DraftForm } from "@/forms/DraftForm";
import { PasswordField } from "@/forms/PasswordField";
import { TextField } from "@/forms/TextField";
import { Brand, PRODUCT } from "@/shell/Brand";
import { LanguageButton } from "@/shell/LanguageButton";
import { languageCode, t } from "@/text/language";
import { words } from "@/text/names";

function explainRefusal(error: unknown): never {
  const detail = t("The name or the password is wrong", "用户名或密码不正确");
  throw problemOf(error)?.status === 401 ? refusal([{ pointer: "/password", detail }]) : error;
}

export function LoginPage() {
  const cache = useQueryClient();
  const draft = useDraft<Login>({ name: "", password: "" });
  const logIn = useSubmit(draft, async (body) => {
    const user = await bodyOf(api.POST("/api/v1/login", { body })).catch(explainRefusal);
    // Until a user has chosen a language, their mail is in English.
    if (!user.language && languageCode !== "en") {
      await Promise.allSettled([chooseLanguage(languageCode)]);
    }
    await cache.refetchQueries(session);
  });
  return (
    <div className="login">
      <title>{PRODUCT}</title>
      <Brand />
      <span className="muted">{t("Partners' files, landed exactly once.", "合作方的文件，不重不漏地落地。")}</span>
      <Card>
        <DraftForm draft={draft} onSubmit={logIn.mutate}>
          <TextField at="/name" label={words.userName} required autoComplete="username" autoFocus />
          <PasswordField at="/password" label={words.password} required autoComplete="current-password" />
          <Button type="primary" htmlType="submit" size="large" block loading={logIn.isPending}>
            {t("Log in", "登录")}
          </Button>
        </DraftForm>
      </Card>
      <span className="muted small">
        {t(
          "First time? The user is admin. At its first start, Longshore printed where to find the password.",
          "首次使用？用户名是 admin，Longshore 首次启动时已输出密码所在的位置。",
        )}
      </span>
      <div>
        <LanguageButton />
      </div>
    </div>
  );
}
