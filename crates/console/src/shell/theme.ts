import type { ThemeConfig } from "antd";

/** `styles.css` reads these as `--ant-*` variables. */
export const theme: ThemeConfig = {
  hashed: false,
  token: {
    // An opening list first stands in its place, then jumps up by more than an option's height and slides back. A press
    // and its release could meet different options, which chooses neither.
    motion: false,
    colorPrimary: "#0f6e84",
    colorPrimaryBg: "#e7f3f6",
    colorPrimaryBgHover: "#d5eaef",
    colorLink: "#0f6e84",
    colorInfo: "#2b7bb9",
    colorInfoBg: "#edf5fb",
    colorSuccess: "#278559",
    colorSuccessBg: "#e8f5ee",
    colorSuccessBorder: "#b7dfc9",
    colorWarning: "#b97a12",
    colorWarningBg: "#fdf5e4",
    colorError: "#c9453c",
    colorErrorBg: "#fdf0ee",
    colorTextBase: "#14232b",
    colorTextDescription: "#66757d",
    // Placeholders name the defaults that apply, so they must be easy to read.
    colorTextPlaceholder: "#8d999f",
    colorTextDisabled: "#77858c",
    colorBgLayout: "#f4f6f8",
    colorBorderSecondary: "#e6eaed",
    borderRadius: 6,
    fontFamily:
      'system-ui, "Segoe UI", Roboto, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "Noto Sans SC", sans-serif',
  },
  components: {
    Button: { primaryShadow: "none", defaultShadow: "none" },
    Card: { headerFontSize: 15, headerHeight: 52, bodyPadding: 20, headerPadding: 20 },
    Form: { itemMarginBottom: 16, verticalLabelPadding: "0 0 4px" },
    Layout: { siderBg: "#fff" },
    Menu: { activeBarBorderWidth: 0, itemMarginInline: 10 },
    Segmented: { trackBg: "#e6eaed" },
    Descriptions: { labelColor: "#66757d" },
    Table: { headerBg: "#f8fafb", headerColor: "#55656d", headerSplitColor: "transparent" },
  },
};
