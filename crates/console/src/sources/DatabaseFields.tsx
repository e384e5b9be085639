import type { SslMode } from "@/api/schema";
import { ChoiceField } from "@/forms/ChoiceField";
import { More } from "@/forms/More";
import { t } from "@/text/language";

import { CertificateField } from "./CertificateField";

const sslModes: Record<SslMode, string> = {
  disable: t("Never", "不使用"),
  allow: t("If the server insists", "服务器要求时使用"),
  prefer: t("If the server offers it", "服务器支持时使用"),
  require: t("Always", "必须使用"),
  "verify-ca": t("Always; check the certificate", "必须使用，并校验证书"),
  "verify-full": t("Always; check the certificate and host", "必须使用，并校验证书和主机名"),
};

export function DatabaseFields() {
  return (
    <More title={t("Encryption", "加密连接")}>
      <ChoiceField at="/sslMode" choices={sslModes} fallback="prefer" wide />
      <CertificateField />
    </More>
  );
}
