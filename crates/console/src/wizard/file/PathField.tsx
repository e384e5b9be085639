import { FolderOpenOutlined } from "@ant-design/icons";
import { Button, Flex, Input } from "antd";
import { useState } from "react";

import type { Strings } from "@/api/schema";
import { Field } from "@/forms/Field";
import { pathsOf } from "@/jobs/job";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { FileBrowser } from "./FileBrowser";
import { moveMarker } from "./marker";

const hint = t(
  "A file, a folder or a pattern with *, one to a line. {TX_DATE} stands for each run's data date.",
  "可以是文件、目录或带 * 的通配符，每行一个。{TX_DATE} 代表每次运行的业务日期。",
);

/** The deepest folder of a path that has no pattern or date in its name. */
function fixedFolderOf(path: string): string {
  const [fixed = ""] = path.split(/[{*?]/);
  return fixed.slice(0, Math.max(0, fixed.lastIndexOf("/"))) || "/";
}

interface Props {
  placeholder?: string;
  onPick: (file: string) => void;
}

export function PathField({ placeholder = "/orders/{TX_DATE}/*.csv", onPick }: Props) {
  const { job, set: setKey } = useWizard();
  const [isBrowsing, setBrowsing] = useState(false);
  const paths = pathsOf(job);
  function pick(file: string) {
    setBrowsing(false);
    onPick(file);
  }
  return (
    <>
      <Field<Strings>
        at="/reader/path"
        required
        hint={hint}
        onEdit={(next) => moveMarker(job, next as Strings, setKey)}
      >
        {({ set, input }) => (
          <Flex gap={8}>
            <Input.TextArea
              {...input}
              className="mono"
              autoSize
              spellCheck={false}
              placeholder={placeholder}
              value={paths.join("\n")}
              onChange={({ target: { value } }) => set(value.includes("\n") ? value.split("\n") : value)}
              onBlur={() => paths.length > 1 && set(paths.filter(Boolean))}
            />
            <Button
              type={paths.some(Boolean) ? "default" : "primary"}
              icon={<FolderOpenOutlined aria-hidden />}
              disabled={!job.reader.dataSource}
              onClick={() => setBrowsing(true)}
            >
              {t("Browse", "浏览")}
            </Button>
          </Flex>
        )}
      </Field>
      {isBrowsing && (
        <FileBrowser
          source={job.reader.dataSource}
          start={fixedFolderOf(paths[0] ?? "")}
          onPick={pick}
          onClose={() => setBrowsing(false)}
        />
      )}
    </>
  );
}
