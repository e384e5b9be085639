import { FlagField } from "@/forms/FlagField";
import { PasswordField } from "@/forms/PasswordField";
import { PemField } from "@/forms/PemField";
import { t } from "@/text/language";

import { useWizard } from "./context";

type End = "reader" | "writer";

const passphraseHints: Record<End, string> = {
  reader: t("With no key: the one that the files are encrypted to.", "不填私钥时，即文件的加密口令。"),
  writer: t("With no keys: the one that the file is encrypted to.", "不填密钥时，即文件的加密口令。"),
};

const privateKeyHint = t("From gpg --armor --export-secret-keys.", "由 gpg --armor --export-secret-keys 导出。");

function OurKeyFields({ end, hasNewKey }: { end: End; hasNewKey: boolean }) {
  const { saved } = useWizard();
  const isStored = (key: string) => saved?.secretsSet.includes(`${end}.pgp.${key}`);
  return (
    <>
      <PemField at={`/${end}/pgp/privateKey`} isStored={isStored("privateKey")} hint={privateKeyHint} />
      <PasswordField
        at={`/${end}/pgp/passphrase`}
        isStored={isStored("passphrase")}
        isNeededAgain={hasNewKey}
        hint={passphraseHints[end]}
      />
    </>
  );
}

export function ReaderPgpFields() {
  const { pgp } = useWizard().job.reader;
  return (
    <div className="fields two">
      <FlagField at="/reader/pgp" enables={{}} wide />
      {pgp && (
        <>
          <OurKeyFields end="reader" hasNewKey={pgp.privateKey !== undefined} />
          <PemField
            at="/reader/pgp/signedBy"
            hint={t(
              "With it, a file that this key has not signed is refused.",
              "填写后，未经此密钥签名的文件将被拒绝。",
            )}
          />
        </>
      )}
    </div>
  );
}

export function WriterPgpFields() {
  const { writer } = useWizard().job;
  const pgp = "path" in writer ? writer.pgp : undefined;
  const isNamedArmored = "path" in writer && /\.asc$/i.test(writer.path);
  return (
    <div className="fields two">
      <FlagField at="/writer/pgp" enables={{}} wide />
      {pgp && (
        <>
          <PemField
            at="/writer/pgp/recipients"
            hint={t(
              "From gpg --armor --export. Paste several one after another.",
              "由 gpg --armor --export 导出。多个公钥可依次粘贴。",
            )}
          />
          <OurKeyFields end="writer" hasNewKey={pgp.privateKey !== undefined} />
          <FlagField at="/writer/pgp/armor" fallback={isNamedArmored} />
        </>
      )}
    </div>
  );
}
