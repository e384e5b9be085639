// What the API's enumerations are called. A value that the API gains is a type error until it is named here.

import type {
  AlertEvent,
  AuditAction,
  ColumnType,
  Compression,
  FileState,
  ReaderFormat,
  Role,
  RunState,
  Schedule,
  SourceType,
  Trigger,
  Weekday,
} from "@/api/schema";

import { t } from "./language";

export const runStateNames: Record<RunState, string> = {
  queued: t("Queued", "排队中"),
  waiting: t("Waiting", "等待中"),
  running: t("Running", "运行中"),
  succeeded: t("Succeeded", "成功"),
  failed: t("Failed", "失败"),
  cancelled: t("Cancelled", "已取消"),
  skipped: t("Skipped", "已跳过"),
};

export const triggerNames: Record<Trigger, string> = {
  schedule: t("Schedule", "定时调度"),
  manual: t("Manual", "手动"),
  backfill: t("Backfill", "补数据"),
  dependency: t("After another job", "上游触发"),
  replay: t("Replay", "脏数据重放"),
};

export const fileStateNames: Record<FileState, string> = {
  listed: t("Listed", "待读取"),
  read: t("Read", "已读取"),
  loaded: t("Loaded", "已加载"),
  skipped: t("Skipped", "已跳过"),
  failed: t("Failed", "失败"),
  written: t("Written", "已写出"),
  removed: t("Removed", "已删除"),
};

export const sourceTypeNames: Record<SourceType, string> = {
  sftp: "SFTP",
  ftp: "FTP",
  ftps: "FTPS",
  s3: t("S3, MinIO, OSS or COS", "对象存储（S3、MinIO、OSS、COS）"),
  local: t("Local folder", "本地目录"),
  postgres: "PostgreSQL",
  mysql: "MySQL",
  sqlite: "SQLite",
};

export const roleNames: Record<Role, string> = {
  viewer: t("Viewer", "只读用户"),
  operator: t("Operator", "操作员"),
  admin: t("Administrator", "管理员"),
};

export const alertEventNames: Record<AlertEvent, string> = {
  finalFailure: t("Failed for good", "最终失败"),
  everyFailure: t("An attempt failed", "单次尝试失败"),
  success: t("Succeeded", "成功"),
  lateStart: t("Late to start", "未按时开始"),
  lateFinish: t("Late to finish", "未按时完成"),
  noDelivery: t("No delivery", "文件未送达"),
  dirty: t("Has dirty records", "有脏数据"),
  warning: t("Has a warning", "有警告"),
  recovered: t("Recovered", "已恢复"),
  calendarEnding: t("A calendar is ending", "日历即将到期"),
  mailRefused: t("The mail server refuses the login", "邮件服务器拒绝登录"),
};

export const auditActionNames: Record<AuditAction, string> = {
  create: t("Created", "创建"),
  update: t("Changed", "修改"),
  rename: t("Renamed", "重命名"),
  delete: t("Deleted", "删除"),
  pause: t("Paused", "暂停调度"),
  resume: t("Resumed", "恢复调度"),
  run: t("Started a run", "手动运行"),
  backfill: t("Started a backfill", "补数据"),
  cancel: t("Cancelled", "取消运行"),
  retry: t("Retried", "重试"),
  replay: t("Replayed dirty records", "重放脏数据"),
  dismiss: t("Dismissed a failure", "忽略失败"),
  markFiles: t("Marked files as loaded", "标记文件为已加载"),
  forgetFiles: t("Forgot files", "清除文件记录"),
  downloadDirtyRecords: t("Downloaded dirty records", "下载脏数据"),
  login: t("Logged in", "登录"),
  failedLogin: t("Failed to log in", "登录失败"),
  logout: t("Logged out", "退出登录"),
};

export const scheduleTypeNames: Record<Schedule["type"], string> = {
  manual: t("On demand", "手动触发"),
  once: t("Once", "单次"),
  minutely: t("Every few minutes", "按分钟"),
  hourly: t("Hourly", "按小时"),
  daily: t("Daily", "每天"),
  weekly: t("Weekly", "每周"),
  monthly: t("Monthly", "每月"),
  cron: t("Cron", "Cron 表达式"),
};

export const weekdayNames: Record<Weekday, string> = {
  mon: t("Mon", "周一"),
  tue: t("Tue", "周二"),
  wed: t("Wed", "周三"),
  thu: t("Thu", "周四"),
  fri: t("Fri", "周五"),
  sat: t("Sat", "周六"),
  sun: t("Sun", "周日"),
};

export const columnTypeNames: Record<ColumnType, string> = {
  string: t("text", "文本"),
  int: t("32-bit integer", "32 位整数"),
  long: t("integer", "整数"),
  double: t("floating point", "浮点数"),
  decimal: t("decimal", "定点小数"),
  boolean: t("boolean", "布尔值"),
  date: t("date", "日期"),
  bytes: t("bytes", "字节"),
};

/** `binary` is chosen on the wizard's first step. */
export const readerFormatNames: Record<Exclude<ReaderFormat, "binary">, string> = {
  auto: t("As each file shows", "自动识别"),
  csv: "CSV",
  text: t("Plain text", "纯文本"),
  zip: t("CSV in a zip", "Zip 压缩的 CSV"),
  excel: "Excel",
  fixed: t("Fixed width", "定长文本"),
  jsonl: "JSON Lines",
  json: t("JSON array", "JSON 数组"),
  parquet: "Parquet",
};

export const compressionNames: Record<Compression, string> = {
  auto: t("Automatic", "自动"),
  none: t("None", "不压缩"),
  gzip: "gzip",
  bzip2: "bzip2",
  zip: "zip",
  zstd: "zstd",
};

/** Words that stand on several pages. */
export const words = {
  name: t("Name", "名称"),
  description: t("Description", "描述"),
  type: t("Type", "类型"),
  state: t("State", "状态"),
  job: t("Job", "任务"),
  jobs: t("Jobs", "任务"),
  newJob: t("New job", "新建任务"),
  runs: t("Runs", "运行记录"),
  sources: t("Data sources", "数据源"),
  newSource: t("New data source", "新建数据源"),
  calendars: t("Calendars", "工作日历"),
  newCalendar: t("New calendar", "新建日历"),
  audit: t("Audit log", "审计日志"),
  tags: t("Tags", "标签"),
  overdue: t("Overdue", "逾期未送达"),
  lastDelivery: t("Last delivery", "最近送达"),
  source: t("Source", "来源"),
  target: t("Target", "目标"),
  schedule: t("Schedule", "调度"),
  timeZone: t("Time zone", "时区"),
  workerGroup: t("Worker group", "执行节点组"),
  dataDate: t("Data date", "业务日期"),
  file: t("File", "文件"),
  size: t("Size", "大小"),
  encoding: t("Encoding", "编码"),
  fileType: t("File type", "文件类型"),
  delimiter: t("Delimiter", "字段分隔符"),
  compression: t("Compression", "压缩格式"),
  writeMode: t("Write mode", "写入模式"),
  sourceColumn: t("Column in the file", "来源字段"),
  targetColumn: t("Column in the target", "目标字段"),
  duration: t("Duration", "耗时"),
  recordsRead: t("Records read", "读取记录"),
  recordsWritten: t("Records written", "写入记录"),
  dirtyRecords: t("Dirty records", "脏数据"),
  userName: t("User name", "用户名"),
  password: t("Password", "密码"),
  testConnection: t("Test connection", "测试连接"),
  save: t("Save", "保存"),
  saved: t("Saved", "已保存"),
  edit: t("Edit", "编辑"),
  cancel: t("Cancel", "取消"),
  delete: t("Delete", "删除"),
  remove: t("Remove", "移除"),
  skipLoaded: t("Skip what is loaded", "跳过已加载的内容"),
  loadAgain: t("Load them again", "重新加载"),
  noLimit: t("No limit", "不限"),
};
