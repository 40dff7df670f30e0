@echo off
rem Tells the OpenCL ICD loader of the tuff.dll in this folder. Run it as an administrator.
reg add HKLM\SOFTWARE\Khronos\OpenCL\Vendors /v "%~dp0tuff.dll" /t REG_DWORD /d 0 /f
