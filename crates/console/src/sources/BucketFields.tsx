import type { DataSource } from "@/api/schema";
import { FlagField } from "@/forms/FlagField";
import { More } from "@/forms/More";
import { PasswordField } from "@/forms/PasswordField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import { CertificateField } from "./CertificateField";
import type { SecretProps } from "./secrets";

const endpointHint = t("Leave it empty for Amazon S3.", "使用 Amazon S3 时留空。");

export function BucketFields({ source, secretProps }: { source: DataSource; secretProps: SecretProps }) {
  return (
    <>
      <div className="fields three">
        <TextField at="/endpoint" placeholder="https://s3.example.com" hint={endpointHint} />
        <TextField at="/bucket" required />
        <TextField at="/rootPath" placeholder="/" />
        <TextField at="/region" placeholder="us-east-1" />
        <TextField at="/accessKeyId" />
        <PasswordField at="/secretAccessKey" {...secretProps("secretAccessKey")} />
        <FlagField at="/virtualHosted" fallback={!source.endpoint} wide />
      </div>
      <More title={t("Advanced", "高级设置")}>
        <PasswordField at="/sessionToken" {...secretProps("sessionToken")} />
        <TextField at="/timeout" placeholder="60s" />
        <CertificateField />
      </More>
    </>
  );
}
