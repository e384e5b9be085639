import { TextField } from "@/forms/TextField";
import { t } from "@/text/language";

import { useWizard } from "../context";
import { listedColumns, nameOf } from "../file/columns";

const hint = t("All digits, then those after the point.", "依次为总位数和小数位数。");

/** Parquet must know a decimal's digits before its first value. */
export function DecimalTypeFields({ isParquet }: { isParquet: boolean }) {
  const { job } = useWizard();
  return listedColumns(job.reader).map((column, position) => {
    const name = nameOf(column, position);
    const isNeeded = isParquet && column.type === "decimal";
    return (
      (isNeeded || Boolean(column.sqlType)) && (
        <TextField
          key={position}
          at={`/reader/column/${position}/sqlType`}
          label={t(`Parquet type of ${name}`, `${name} 的 Parquet 类型`)}
          placeholder="decimal(18,2)"
          hint={isNeeded && hint}
          mono
        />
      )
    );
  });
}
