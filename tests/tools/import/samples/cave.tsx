<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="cave" tilewidth="16" tileheight="16" tilecount="4" columns="4">
 <image source="cave.png" width="64" height="16"/>
 <tile id="1">
  <objectgroup>
   <object id="1" x="0" y="16">
    <polygon points="0,0 16,0 16,-16"/>
   </object>
  </objectgroup>
 </tile>
 <tile id="2">
  <properties>
   <property name="one_way" type="bool" value="true"/>
  </properties>
 </tile>
</tileset>
