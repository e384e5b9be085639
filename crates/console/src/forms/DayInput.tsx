import { CalendarOutlined } from "@ant-design/icons";
import { Button, Calendar, Popover } from "antd";
import dayjs from "dayjs";
import { useState } from "react";

import { DAY } from "@/text/format";
import { t } from "@/text/language";

import { dayNotation } from "./notations";
import { TypedInput, type TypedInputProps } from "./TypedInput";
import "./forms.css";

/** The calendar opens only from its button, so that it never covers what is to be clicked next. */
export function DayInput(input: Omit<TypedInputProps<string>, "notation">) {
  const [isOpen, setOpen] = useState(false);
  const calendar = (
    <Calendar
      fullscreen={false}
      style={{ width: 320, maxWidth: "80vw" }}
      defaultValue={dayjs(dayNotation.read(input.value ?? ""))}
      onSelect={(day, { source }) => {
        if (source === "date") {
          input.onChange(day.format(DAY));
          setOpen(false);
        }
      }}
    />
  );
  const opener = (
    <Popover
      trigger="click"
      placement="bottomRight"
      destroyOnHidden
      open={isOpen}
      onOpenChange={setOpen}
      content={calendar}
    >
      <Button
        className="in-input"
        type="text"
        size="small"
        icon={<CalendarOutlined />}
        aria-label={t("Pick from a calendar", "从日历中选择")}
      />
    </Popover>
  );
  return <TypedInput {...input} notation={dayNotation} suffix={opener} />;
}
