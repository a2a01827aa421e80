<abi-corpus version="2.1" soname="librowtap-targets.so.1">
 <elf-function-symbols>
  <elf-symbol name="rowtap_target_for" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
 </elf-function-symbols>
 <abi-instr address-size="64" path="api" language="LANG_C11">
  <class-decl name="rowtap_batch" is-struct="yes" visibility="default" is-declaration-only="yes" id="5d1fe447" />
  <class-decl name="rowtap_bytes" size-in-bits="128" is-struct="yes" visibility="default" id="65f1e878">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="data" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_config" is-struct="yes" visibility="default" is-declaration-only="yes" id="88dc9403" />
  <class-decl name="rowtap_error" size-in-bits="320" is-struct="yes" visibility="default" id="87b76ca5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="status" type-id="40326cd8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="message" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="remedy" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="table" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="position" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_offset" is-struct="yes" visibility="default" is-declaration-only="yes" id="68e36b9e" />
  <class-decl name="rowtap_schema" is-struct="yes" visibility="default" is-declaration-only="yes" id="a3eb0502" />
  <class-decl name="rowtap_target" size-in-bits="1152" is-struct="yes" visibility="default" id="55e30354">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="commit_ms" type-id="95e97e5e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="splits_transactions" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="open" type-id="b434abeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="write" type-id="71a8e308" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="commit" type-id="2ea06d57" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="close" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="sync" type-id="71742d46" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="idle" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="finish" type-id="5768a227" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="write_metrics" type-id="9b6d3e27" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="ping" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="list_table" type-id="4e7fbaaa" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="compare_start" type-id="272e2087" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="compare_rows" type-id="71a8e308" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="compare_finish" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="abandon" type-id="b7f9d8e6" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_target_state" size-in-bits="256" is-struct="yes" visibility="default" id="95da0782">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="run_id" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="offset" type-id="bc3cab11" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="place" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="lacks_schemas" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <enum-decl name="rowtap_status" id="bc70b64c">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_OK" value="0" />
   <enumerator name="ROWTAP_TIMEOUT" value="1" />
   <enumerator name="ROWTAP_END" value="2" />
   <enumerator name="ROWTAP_NO_MEMORY" value="10" />
   <enumerator name="ROWTAP_BAD_USAGE" value="11" />
   <enumerator name="ROWTAP_BAD_SETUP" value="12" />
   <enumerator name="ROWTAP_BAD_OFFSET" value="13" />
   <enumerator name="ROWTAP_HISTORY_LOST" value="14" />
   <enumerator name="ROWTAP_DISCONNECTED" value="15" />
   <enumerator name="ROWTAP_TABLE_CHANGED" value="16" />
   <enumerator name="ROWTAP_COPY_AGAIN" value="17" />
   <enumerator name="ROWTAP_BAD_DATA" value="18" />
   <enumerator name="ROWTAP_SYSTEM_FAILED" value="19" />
   <enumerator name="ROWTAP_CANCELLED" value="20" />
  </enum-decl>
  <enum-decl name="rowtap_target_access" id="4b4acf6e">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_TARGET_WRITE" value="1" />
   <enumerator name="ROWTAP_TARGET_RECONNECT" value="2" />
   <enumerator name="ROWTAP_TARGET_READ" value="3" />
   <enumerator name="ROWTAP_TARGET_HOLD" value="4" />
  </enum-decl>
  <function-decl name="rowtap_target_for" mangled-name="rowtap_target_for" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_target_for">
   <parameter type-id="b084763e" />
   <parameter type-id="e2f4a9d7" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-type size-in-bits="64" id="245dd7ab">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="2d3b8caf">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="09a5b5e3" />
   <parameter type-id="04a9d67a" />
   <parameter type-id="63e171df" />
   <parameter type-id="d3cca6b0" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="374b94c0">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="7d3cd834" />
   <parameter type-id="7d3cd834" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="4767522f">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="48a77a63">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="49eb7afc">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="78e76f73">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="c894953d" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="c5c76c9c">
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="e0547743">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="f805f95d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="73e074dd" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="ff2d1b4e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a5b7f308" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <pointer-type-def type-id="a577a220" size-in-bits="64" id="057fee45" />
  <pointer-type-def type-id="cb524c10" size-in-bits="64" id="09a5b5e3" />
  <pointer-type-def type-id="f4d862bd" size-in-bits="64" id="1606c04c" />
  <pointer-type-def type-id="057fee45" size-in-bits="64" id="176458bd" />
  <pointer-type-def type-id="e0547743" size-in-bits="64" id="272e2087" />
  <pointer-type-def type-id="245dd7ab" size-in-bits="64" id="2ea06d57" />
  <pointer-type-def type-id="374b94c0" size-in-bits="64" id="4e7fbaaa" />
  <pointer-type-def type-id="0d736991" size-in-bits="64" id="563eabf4" />
  <pointer-type-def type-id="78e76f73" size-in-bits="64" id="5768a227" />
  <pointer-type-def type-id="eaa32e2f" size-in-bits="64" id="63e171df" />
  <pointer-type-def type-id="1b6ccb17" size-in-bits="64" id="6943f107" />
  <pointer-type-def type-id="fb53d6e1" size-in-bits="64" id="6ffb2191" />
  <pointer-type-def type-id="49eb7afc" size-in-bits="64" id="71742d46" />
  <pointer-type-def type-id="ff2d1b4e" size-in-bits="64" id="71a8e308" />
  <pointer-type-def type-id="80f4b756" size-in-bits="64" id="7d3cd834" />
  <pointer-type-def type-id="9b45d938" size-in-bits="64" id="80f4b756" />
  <pointer-type-def type-id="48a77a63" size-in-bits="64" id="9b6d3e27" />
  <pointer-type-def type-id="563eabf4" size-in-bits="64" id="a2a88e7a" />
  <pointer-type-def type-id="f3ce45f2" size-in-bits="64" id="a5b7f308" />
  <pointer-type-def type-id="f3640fa0" size-in-bits="64" id="b084763e" />
  <pointer-type-def type-id="2d3b8caf" size-in-bits="64" id="b434abeb" />
  <pointer-type-def type-id="c5c76c9c" size-in-bits="64" id="b7f9d8e6" />
  <pointer-type-def type-id="d9881761" size-in-bits="64" id="bc3cab11" />
  <pointer-type-def type-id="4767522f" size-in-bits="64" id="cc5abb3b" />
  <pointer-type-def type-id="51cd326d" size-in-bits="64" id="d3cca6b0" />
  <pointer-type-def type-id="6943f107" size-in-bits="64" id="e2f4a9d7" />
  <pointer-type-def type-id="48b5725f" size-in-bits="64" id="eaa32e2f" />
  <qualified-type-def type-id="d2503ba7" const="yes" id="1b6ccb17" />
  <qualified-type-def type-id="a84c031d" const="yes" id="9b45d938" />
  <qualified-type-def type-id="0d736991" const="yes" id="d9881761" />
  <qualified-type-def type-id="cb524c10" const="yes" id="f3640fa0" />
  <qualified-type-def type-id="c783e422" const="yes" id="f3ce45f2" />
  <qualified-type-def type-id="973c9af1" const="yes" id="fb53d6e1" />
  <type-decl name="bool" size-in-bits="8" id="c894953d" />
  <type-decl name="char" size-in-bits="8" id="a84c031d" />
  <type-decl name="int" size-in-bits="32" id="95e97e5e" />
  <type-decl name="unnamed-enum-underlying-type-32" is-anonymous="yes" size-in-bits="32" alignment-in-bits="32" id="9cac1fee" />
  <type-decl name="unsigned long int" size-in-bits="64" id="f0981eeb" />
  <type-decl name="void" id="48b5725f" />
  <typedef-decl name="__uint64_t" type-id="f0981eeb" id="8910171f" />
  <typedef-decl name="rowtap_batch" type-id="5d1fe447" id="c783e422" />
  <typedef-decl name="rowtap_bytes" type-id="65f1e878" id="73e074dd" />
  <typedef-decl name="rowtap_config" type-id="88dc9403" id="cb524c10" />
  <typedef-decl name="rowtap_error" type-id="87b76ca5" id="a577a220" />
  <typedef-decl name="rowtap_offset" type-id="68e36b9e" id="0d736991" />
  <typedef-decl name="rowtap_schema" type-id="a3eb0502" id="973c9af1" />
  <typedef-decl name="rowtap_sink" type-id="f805f95d" id="f4d862bd" />
  <typedef-decl name="rowtap_status" type-id="bc70b64c" id="40326cd8" />
  <typedef-decl name="rowtap_target" type-id="55e30354" id="d2503ba7" />
  <typedef-decl name="rowtap_target_access" type-id="4b4acf6e" id="04a9d67a" />
  <typedef-decl name="rowtap_target_state" type-id="95da0782" id="51cd326d" />
  <typedef-decl name="size_t" type-id="f0981eeb" id="b59d7dce" />
  <typedef-decl name="uint64_t" type-id="8910171f" id="9c313c2d" />
 </abi-instr>
</abi-corpus>
