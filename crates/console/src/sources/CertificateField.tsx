import { PemField } from "@/forms/PemField";
import { t } from "@/text/language";

export function CertificateField() {
  return (
    <PemField
      at="/caCertificate"
      hint={t("For a server whose certificate no public authority has signed.", "服务器使用自签名或内部证书时填写。")}
    />
  );
}
