import type { DataSource, SavedDataSource } from "@/api/schema";
import { NumberField } from "@/forms/NumberField";
import { PasswordField } from "@/forms/PasswordField";
import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import { BucketFields } from "./BucketFields";
import { DatabaseFields } from "./DatabaseFields";
import { FileServerFields } from "./FileServerFields";
import { HopFields } from "./HopFields";
import { type SecretKey, storedSecretProps } from "./secrets";
import { holdsFiles, requires, takes, usualPortOf } from "./source";

const localHint = t(
  "On Longshore's own machine, under one of the local_roots in its configuration.",
  "位于 Longshore 所在的机器上，且须在配置项 local_roots 所列的目录之下。",
);

interface Props {
  source: DataSource;
  saved?: SavedDataSource;
  /** The host key that is trusted while the source lists none. */
  trustedKey?: string | null;
}

export function ConnectionFields({ source, saved, trustedKey }: Props) {
  if (source.type === "local") {
    return <TextField at="/rootPath" label={t("Folder", "目录")} hint={localHint} required mono />;
  }
  if (source.type === "sqlite") {
    return <TextField at="/path" label={t("Database file", "数据库文件")} hint={localHint} required mono />;
  }
  const secretProps = (key: SecretKey) => storedSecretProps(key, source, saved);
  const hops = <HopFields source={source} secretProps={secretProps} />;
  if (source.type === "s3") {
    return (
      <>
        <BucketFields source={source} secretProps={secretProps} />
        {hops}
      </>
    );
  }
  const needsUser = requires(source.type, "username");
  return (
    <>
      <div className="fields three">
        <TextField at="/host" required placeholder="files.example.com" />
        <NumberField at="/port" placeholder={usualPortOf(source)} />
        {takes(source.type, "rootPath") && <TextField at="/rootPath" placeholder="/" />}
        {takes(source.type, "database") && <TextField at="/database" required />}
        <TextField at="/username" required={needsUser} placeholder={needsUser ? "" : "anonymous"} />
        <PasswordField at="/password" {...secretProps("password")} />
      </div>
      {holdsFiles(source.type) ? (
        <FileServerFields type={source.type} secretProps={secretProps} trustedKey={trustedKey} />
      ) : (
        <DatabaseFields />
      )}
      {hops}
    </>
  );
}
